"""DeBERTa's forward pass as an ONNX graph, with its large matrix products in 8 bits.

Plain int8 ruins this model, because a few channels are far larger than the rest. So the input of
each product is centred, evened out channel by channel, and rotated to spread what outliers remain.
Each token then gets a scale of its own, so that no token's rounding depends on another's.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper
from scipy.linalg import hadamard

from paraspark.model.network.checkpoint import (
    ATTEND,
    NARROW,
    SCORE_TERMS,
    WIDEN,
    WORDS,
    Array,
    Checkpoint,
)

BLOCK = 64
ROTATION = (hadamard(BLOCK) / math.sqrt(BLOCK)).astype(np.float32)
# Seven bits: without VNNI, the CPU adds two products in 16 bits, and eight could overflow.
LARGEST_WEIGHT = 63
LARGEST_VALUE = 127
ZERO_POINT = np.uint8(128)
EXTREMES = "ReduceMax", "ReduceMin"
RUNTIME = "com.microsoft"


@dataclass(frozen=True)
class Channels:
    """Of each channel that goes into a linear layer. `reach` is its farthest from the mean."""

    mean: Array
    deviation: Array
    reach: Array


@dataclass(frozen=True)
class Linear:
    """Its input loses `mean`, is divided by `even`, and is rotated. `weight` counts in `steps`."""

    mean: Array
    even: Array
    weight: NDArray[np.int8]
    steps: Array
    bias: Array

    @classmethod
    def of(cls, mean: Array, even: Array, weight: Array, bias: Array) -> "Linear":
        steps = np.abs(weight).max(axis=0) / LARGEST_WEIGHT
        return cls(mean, even, np.round(weight / steps).astype(np.int8), steps, bias)

    def then(self, *, less: Array, times: Array) -> "Linear":
        """With its output shifted and scaled, which costs nothing here."""
        return replace(self, steps=self.steps * times, bias=(self.bias - less) * times)


class Graph:
    """Its `model` takes `embeddings` of token sequences of one length, the `rows` of the table of
    relative positions that they need, and each two tokens' `places` in those rows. It gives
    `logits`, and a `summary` of how it read each: the mean of the last layer with every token."""

    def __init__(self, checkpoint: Checkpoint, channels: Mapping[str, Channels]) -> None:
        self._checkpoint, self._weights = checkpoint, checkpoint.weights
        self._channels, self._width = channels, checkpoint.weights[WORDS].shape[1]
        self._places: dict[int, tuple[str, str]] = {}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = itertools.count()

    def model(self) -> ModelProto:
        layers = self._checkpoint.layers
        states = [self._normalised("embeddings", "deberta.embeddings.LayerNorm")]
        for name in layers:
            states.append(self._layer(states[-1], name, last=name == layers[-1]))
        first = self._op("Gather", states[-1], np.int64(0), axis=1)
        pooled = self._op("Gelu", self._exact(first, "pooler.dense"))
        outputs = {
            "logits": self._exact(pooled, "classifier"),
            "summary": self._summary(states[-2]),
        }
        self._nodes += [helper.make_node("Identity", [v], [k]) for k, v in outputs.items()]
        describe = helper.make_tensor_value_info
        inputs = [
            describe("embeddings", TensorProto.FLOAT, ["batch", "tokens", self._width]),
            describe("rows", TensorProto.INT64, ["distances"]),
            describe("places", TensorProto.INT64, ["tokens", "tokens"]),
        ]
        results = [describe(name, TensorProto.FLOAT, ["batch", None]) for name in outputs]
        graph = helper.make_graph(self._nodes, "judge", inputs, results, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=10)

    def _summary(self, states: str) -> str:
        return self._op("ReduceMean", states, [1], keepdims=0)

    def _layer(self, states: str, name: str, *, last: bool) -> str:
        def read_on(values: str) -> str:  # The last layer needs only the first token.
            return self._op("Slice", values, [0], [1], [1]) if last else values

        attend, narrow = f"{name}.{ATTEND}", f"{name}.{NARROW}"
        added: str | Array = self._bias(attend)
        if self._checkpoint.inputs(attend):
            context = self._attention(states, f"{name}.attention.self", out := self._linear(attend))
            added = self._product(read_on(context), out)
        states = self._op("Add", read_on(states), added)
        states = self._normalised(states, f"{name}.attention.output.LayerNorm")
        added = self._bias(narrow)
        if self._checkpoint.inputs(narrow):
            inner = self._op("Gelu", self._apply(states, self._linear(f"{name}.{WIDEN}")))
            added = self._apply(inner, self._linear(narrow))
        return self._normalised(self._op("Add", states, added), f"{name}.output.LayerNorm")

    def _places_for(self, heads: int) -> tuple[str, str]:
        """`places` for each sequence and head, and their transpose."""
        if heads not in self._places:
            batch = self._op("Slice", self._op("Shape", "embeddings"), [0], [1])
            square = self._op("Concat", batch, [heads], self._op("Shape", "places"), axis=0)
            behind = self._op("Expand", self._op("Transpose", "places"), square)
            self._places[heads] = self._op("Expand", "places", square), behind
        return self._places[heads]

    def _attention(self, states: str, name: str, following: Linear) -> str:
        """What it gives is already centred and evened out for the `following` layer."""
        ones, head_width = np.ones_like(following.mean), self._checkpoint.head_width
        ahead, behind = self._places_for(heads := len(ones) // head_width)
        parts = [f"{name}.{part}_proj" for part in ("query", "key", "value")]
        scale = np.float32(1 / math.sqrt(SCORE_TERMS * head_width))
        projection = self._linear(*parts).then(
            less=np.hstack([0 * ones, 0 * ones, following.mean]),
            times=np.hstack([scale * ones, ones, 1 / following.even]),
        )
        joined = self._op("Reshape", self._apply(states, projection), [0, 0, 3, heads, -1])
        by_head = self._op("Transpose", joined, perm=[2, 0, 3, 1, 4])
        query, key, value = (self._op("Gather", by_head, np.int64(n)) for n in range(3))
        to_position = self._op("MatMul", query, self._projected_positions(parts[1], 1))
        to_content = self._op("MatMul", key, self._projected_positions(parts[0], float(scale)))
        flip = {"perm": [0, 1, 3, 2]}
        scores = self._op(
            "Sum",
            self._op("MatMul", query, self._op("Transpose", key, **flip)),
            self._op("GatherElements", to_position, ahead, axis=3),
            self._op("Transpose", self._op("GatherElements", to_content, behind, axis=3), **flip),
        )
        context = self._op("MatMul", self._op("Softmax", scores), value)
        return self._op("Reshape", self._op("Transpose", context, perm=[0, 2, 1, 3]), [0, 0, -1])

    def _projected_positions(self, name: str, scale: float) -> str:
        """They don't depend on the text, so they are projected here, once."""
        by_head = scale * self._checkpoint.positions(name)
        return self._op("Transpose", self._op("Gather", by_head, "rows", axis=1), perm=[0, 2, 1])

    def _linear(self, *names: str) -> Linear:
        """Linear layers of one input, side by side."""
        weight = np.vstack([self._weights[f"{name}.weight"] for name in names]).T
        bias = np.hstack([self._bias(name) for name in names])
        channels = self._channels[names[0]]
        # Half of each channel's unevenness moves from the values to the weights.
        even = np.sqrt(channels.deviation / np.sqrt(np.mean(weight**2, axis=1)))
        return self._rounded(names[0], weight, bias + channels.mean @ weight, even)

    def _rounded(self, name: str, weight: Array, bias: Array, even: Array) -> Linear:
        blocks = (weight * even[:, None]).reshape(-1, BLOCK, weight.shape[1])
        rotated = (ROTATION.T @ blocks).reshape(weight.shape)
        return Linear.of(self._channels[name].mean, even, rotated, bias)

    def _bias(self, name: str) -> Array:
        return self._weights[f"{name}.bias"]

    def _apply(self, values: str, layer: Linear) -> str:
        evened = self._op("Mul", self._op("Sub", values, layer.mean), 1 / layer.even)
        return self._product(evened, layer)

    def _product(self, evened: str, layer: Linear) -> str:
        spread = self._op("MatMul", self._op("Reshape", evened, [-1, BLOCK]), ROTATION)
        tokens = self._op("Reshape", spread, [-1, len(layer.mean)])
        highest, lowest = (self._op(end, tokens, [1], keepdims=0) for end in EXTREMES)
        largest = self._op("Max", highest, self._op("Neg", lowest))
        step = self._op("Div", largest, np.float32(LARGEST_VALUE))
        zero = self._op("Expand", ZERO_POINT, self._op("Shape", step))
        product = self._op(
            "MatMulIntegerToFloat",
            self._op("QuantizeLinear", tokens, step, zero, axis=0),
            layer.weight,
            np.float32(1),
            layer.steps,
            ZERO_POINT,
            domain=RUNTIME,
        )
        product = self._op("Mul", product, self._op("Unsqueeze", step, [1]))
        shape = self._op("Concat", self._op("Shape", evened, end=2), [len(layer.bias)], axis=0)
        return self._op("Add", self._op("Reshape", product, shape), layer.bias)

    def _exact(self, values: str, name: str) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self._op("Gemm", values, weight, bias, transB=1)

    def _normalised(self, values: str, name: str) -> str:
        weight, bias = self._weights[f"{name}.weight"], self._bias(name)
        epsilon = self._checkpoint.config["layer_norm_eps"]
        return self._op("LayerNormalization", values, weight, bias, epsilon=epsilon)

    def _op(self, kind: str, *inputs: str | Sequence[int] | ArrayLike, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input that is no name is a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}{next(self._numbers)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{next(self._numbers)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
