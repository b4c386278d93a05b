"""mDeBERTa in torch, with a low-rank change to its upper layers and a new head.

The weights that never change are multiplied in 8 bits, forwards and backwards, which halves the
time on a CPU. `paraspark.model.network.graph` explains the rotation that makes 8 bits safe.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from paraspark.model.network import graph
from paraspark.model.network.checkpoint import CHANGED
from paraspark.model.network.conversion import LEAST_DEVIATION
from paraspark.model.network.graph import BLOCK, LARGEST_WEIGHT

FIXED_LAYERS, LAYERS, HEADS, WIDTH, RANK, OUTPUTS = 5, 12, 12, 768, 32, 5
# Up to this distance between two tokens, each has a row of its own in the table of positions.
LONGEST_PAIR, MIDDLE_ROW = 128, 256
EPSILON = 1e-7
ROTATION = torch.tensor(graph.ROTATION)

Weights = Mapping[str, Tensor]


def _rotated(values: Tensor) -> Tensor:
    return (values.reshape(-1, BLOCK) @ ROTATION).view(-1, values.shape[-1])


class _Product:
    """`values @ weight.T` in 8 bits, with a scale for each row of both."""

    def __init__(self, weight: Tensor) -> None:
        rotated = _rotated(weight)
        steps, zeros = (
            rotated.abs().amax(1).double() / LARGEST_WEIGHT,
            torch.zeros(len(weight)).long(),
        )
        rounded = torch.quantize_per_channel(rotated, steps, zeros, 0, torch.qint8)
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)

    def __call__(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The product is the first times the second."""
        rows = _rotated(values)
        largest = torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_(min=1e-20)
        return torch.ops.quantized.linear_dynamic(rows.div_(largest), self._packed, False), largest


class _ChangedProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, down: Tensor, up: Tensor, layer: "Linear") -> Tensor:
        narrow = values @ down.T
        context.parts = values, narrow, down, up, layer
        return layer.unchanged(values).addmm_(narrow, up.T)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, narrow, down, up, layer = context.parts
        live = gradient[:, -BLOCK:].any(1).nonzero()[:, 0]  # Most pairs are left out of the loss.
        gradient, onwards = gradient[live], None
        through = gradient @ up
        if context.needs_input_grad[0]:
            product, scales = layer.backwards(gradient)
            onwards = torch.zeros_like(values)
            onwards[live] = product.mul_(scales).addmm_(through, down)
        return onwards, through.T @ values[live], gradient.T @ narrow[live], None


class Linear:
    """Its first call is exact, and shows how large each channel gets."""

    def __init__(self, weights: Weights, names: list[str]) -> None:
        self.weight = torch.cat([weights[f"{name}.weight"] for name in names])
        self.bias = torch.cat([weights[f"{name}.bias"] for name in names])
        self._forwards: _Product | None = None

    def unchanged(self, values: Tensor) -> Tensor:
        if self._forwards is None:
            mean, deviation = values.mean(0), values.std(0) + LEAST_DEVIATION
            even = (deviation / self.weight.square().mean(0).sqrt()).sqrt()
            self._scale, self._shift = 1 / even, -mean / even
            self._bias = self.bias + self.weight @ mean
            self._forwards, self.backwards = _Product(self.weight * even), _Product(self.weight.T)
            return functional.linear(values, self.weight, self.bias)
        product, scales = self._forwards(torch.addcmul(self._shift, values, self._scale))
        return torch.addcmul(self._bias, product, scales, out=product)


def _normalised(values: Tensor, weights: Weights, name: str) -> Tensor:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return functional.layer_norm(values, (WIDTH,), weight, bias, EPSILON)


class Layer(nn.Module):
    def __init__(self, weights: Weights, number: int, positions: Tensor) -> None:
        super().__init__()
        self._weights, self._name = weights, f"deberta.encoder.layer.{number}"
        self._is_last = number == LAYERS - 1
        self._linear = {
            name: Linear(weights, [f"{self._name}.{part}" for part in parts])
            for name, parts in CHANGED.items()
        }
        self.down, self.up = nn.ParameterDict(), nn.ParameterDict()
        for name, linear in self._linear.items() if number >= FIXED_LAYERS else ():
            outputs, inputs = linear.weight.shape
            self.down[name] = torch.randn(RANK, inputs) / math.sqrt(inputs)
            self.up[name] = torch.zeros(outputs, RANK)
        # The positions are projected by the unchanged weights.
        projected = functional.linear(
            positions, self._linear["qkv"].weight, self._linear["qkv"].bias
        )
        self._positions = projected.view(len(positions), 3, HEADS, -1).permute(1, 2, 3, 0)[:2]

    def _times(self, name: str, values: Tensor) -> Tensor:
        rows, linear = values.reshape(-1, values.shape[-1]), self._linear[name]
        if name in self.up:
            product = _ChangedProduct.apply(rows, self.down[name], self.up[name], linear)
        else:
            product = linear.unchanged(rows)
        return product.view(*values.shape[:-1], -1)

    def forward(self, states: Tensor) -> Tensor:
        count, length, _ = states.shape
        joined = self._times("qkv", states).view(count, length, 3, HEADS, -1)
        query, key, value = joined.permute(2, 3, 0, 1, 4).contiguous().unbind()
        near = self._positions[..., MIDDLE_ROW - length + 1 : MIDDLE_ROW + length]
        order = torch.arange(length)
        places = (order[:, None] - order + length - 1).expand(HEADS, count, -1, -1)
        to_position = (query.flatten(1, 2) @ near[1]).view(HEADS, count, length, -1)
        to_content = (key.flatten(1, 2) @ near[0]).view(HEADS, count, length, -1)
        scores = query @ key.mT + to_position.gather(3, places) + to_content.gather(3, places.mT).mT
        attention = torch.softmax(scores / math.sqrt(3 * WIDTH / HEADS), -1)
        context = (attention @ value).permute(1, 2, 0, 3).flatten(2)
        if self._is_last:  # Only the first token is read from here on.
            states, context = states[:, :1], context[:, :1]
        states = states + self._times("attend", context)
        states = _normalised(states, self._weights, f"{self._name}.attention.output.LayerNorm")
        states = states + self._times("narrow", functional.gelu(self._times("widen", states)))
        return _normalised(states, self._weights, f"{self._name}.output.LayerNorm")


class Network(nn.Module):
    """Its parameters are the changes that the package ships."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights
        relative = weights["deberta.encoder.rel_embeddings.weight"]
        positions = _normalised(relative, weights, "deberta.encoder.LayerNorm")
        self.layers = nn.ModuleList(Layer(weights, number, positions) for number in range(LAYERS))
        self.pool, self.head = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, OUTPUTS)
        self.pool.load_state_dict({p: weights[f"pooler.dense.{p}"] for p in ("weight", "bias")})

    def forward(self, ids: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each layer's states, for token sequences of one length."""
        words = self._weights["deberta.embeddings.word_embeddings.weight"][ids].float()
        states = _normalised(words, self._weights, "deberta.embeddings.LayerNorm")
        every = [states := layer(states) for layer in self.layers]
        return self.head(functional.gelu(self.pool(states[:, 0]))), every
