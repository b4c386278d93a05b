"""A network in torch whose layers each have a width of their own, and whose weights all learn."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from builders.network.layers import EPSILON, MIDDLE_ROW
from paraspark.model.network.checkpoint import ATTEND, CHANGED, NARROW, WIDEN, WORDS, Checkpoint

# Shown the name, the input and the output of each linear layer that can lose inputs.
Watch = Callable[[str, Tensor, Tensor], object]
# A change is rounded to this share of its row's size: as finely as the runtime rounds weights.
STEP = 1 / 20


class Narrow:
    """`kept` says what is left of the `whole` network, as `Checkpoint.narrowed` takes it."""

    def __init__(
        self, whole: Checkpoint, kept: Mapping[str, Tensor], weights: Mapping[str, Tensor]
    ) -> None:
        self.whole, self.kept = whole, dict(kept)
        self.start = whole.narrowed({name: own.numpy() for name, own in kept.items()})
        self.weights = {
            name: own.detach().contiguous().requires_grad_() for name, own in weights.items()
        }
        self._words = torch.from_numpy(whole.weights[WORDS])
        self._positions = {
            name: torch.tensor(self.start.positions(name)).mT
            for name in (f"{layer}.{part}" for layer in whole.layers for part in CHANGED["qkv"][:2])
        }

    @classmethod
    def of(cls, whole: Checkpoint, file: Path | None = None) -> "Narrow":
        """What `save` wrote, or else all of the network."""
        names = [f"{layer}.{part}" for layer in whole.layers for part in (ATTEND, NARROW)]
        stored = {f"{name}/kept": np.arange(whole.inputs(name)) for name in names}
        stored = dict(np.load(file)) if file else stored
        learning = (
            "deberta.encoder.layer.",
            "deberta.embeddings.LayerNorm",
            "pooler",
            "classifier",
        )
        weights = whole.shrunk(stored).weights.items()
        return cls(
            whole,
            {name: torch.tensor(stored[f"{name}/kept"]).long() for name in names},
            {name: torch.tensor(own) for name, own in weights if name.startswith(learning)},
        )

    def save(self, file: Path) -> None:
        """As `Checkpoint.shrunk` reads it. Small whole numbers compress to about four bits."""
        stored = {f"{name}/kept": own.short().numpy() for name, own in self.kept.items()}
        for name, tensor in self.weights.items():
            values = tensor.detach().numpy()
            if values.ndim == 1 or name.startswith("classifier"):
                stored[name] = values
            elif values.size:
                change = values - self.start.weights[name]
                step = np.maximum(STEP * values.std(axis=1), np.abs(change).max(axis=1) / 127)
                stored[f"{name}/step"] = step[:, None]
                stored[f"{name}/change"] = np.round(change / step[:, None]).astype(np.int8)
        np.savez_compressed(file, allow_pickle=False, **stored)

    def __call__(self, ids: Tensor, watch: Watch = lambda *_: None) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each layer's states, for token sequences of one length."""
        states = self._normalised(self._words[ids].float(), "deberta.embeddings.LayerNorm")
        layers, every = self.whole.layers, []
        for layer in layers:
            context = self._attention(states, layer)
            if layer == layers[-1]:  # Only the first token is read from here on.
                states, context = states[:, :1], context[:, :1]
            states = self._added(states, context, f"{layer}.{ATTEND}", watch)
            inner = functional.gelu(self._linear(states, f"{layer}.{WIDEN}"))
            every.append(states := self._added(states, inner, f"{layer}.{NARROW}", watch))
        pooled = functional.gelu(self._linear(states[:, 0], "pooler.dense"))
        return self._linear(pooled, "classifier"), every

    def _attention(self, states: Tensor, layer: str) -> Tensor:
        (count, length, _), width = states.shape, self.whole.head_width
        names = [f"{layer}.{part}" for part in CHANGED["qkv"]]
        if not (heads := len(self._positions[names[0]])):
            return states[..., :0]
        query, key, value = (
            self._linear(states, name).view(count, length, heads, width).permute(2, 0, 1, 3)
            for name in names
        )
        near = slice(MIDDLE_ROW - length + 1, MIDDLE_ROW + length)
        order = torch.arange(length)
        places = (order[:, None] - order + length - 1).expand(heads, count, -1, -1)
        to_position, to_content = (
            (own.flatten(1, 2) @ self._positions[name][..., near]).view(heads, count, length, -1)
            for own, name in ((query, names[1]), (key, names[0]))
        )
        scores = query @ key.mT + to_position.gather(3, places) + to_content.gather(3, places.mT).mT
        attention = torch.softmax(scores / math.sqrt(3 * width), -1)
        return (attention @ value).permute(1, 2, 0, 3).flatten(2)

    def _added(self, states: Tensor, values: Tensor, name: str, watch: Watch) -> Tensor:
        watch(name, values, output := self._linear(values, name))
        return self._normalised(states + output, name.replace("dense", "LayerNorm"))

    def _linear(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.linear(values, weight, bias)

    def _normalised(self, values: Tensor, name: str) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(values, weight.shape, weight, bias, EPSILON)
