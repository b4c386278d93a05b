"""The small network's graph, which rounds more coarsely than `graph.py` and takes less time.

Its products are so narrow that rotating and scaling their inputs would take longer than they do.
So all but `NARROW`, which has the worst outliers, round on one fixed scale. That moves a logit by
about 0.2, which is little beside how far the small network is from the large one.
"""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from paraspark.model.network.checkpoint import ATTEND, CHANGED, NARROW, WIDEN, Array, Checkpoint
from paraspark.model.network.graph import (
    LARGEST_VALUE,
    RUNTIME,
    ZERO_POINT,
    Channels,
    Graph,
    Linear,
)

# Beyond the largest value in calibration. Cutting a value off does more harm than a coarser scale.
HEADROOM = 1.25
ONE = np.float32(1)


class _Fixed(Linear):
    """Its input is not rotated, and is in whole steps once it is divided by `even`."""


class LeanGraph(Graph):
    """Each norm takes from its states the mean that the next product would, at no cost. The bias
    of the block that they are then added to puts it back."""

    def __init__(self, checkpoint: Checkpoint, channels: Mapping[str, Channels]) -> None:
        super().__init__(checkpoint, channels)
        parts = CHANGED["qkv"][0], WIDEN
        means = [channels[f"{layer}.{part}"].mean for layer in checkpoint.layers for part in parts]
        self._to_take, self._of_last_layer = iter([*means, 0 * means[0]]), means[-2]

    def _bias(self, name: str) -> Array:
        """They are asked for in the order of the layers."""
        if name.endswith("LayerNorm"):
            self._taken = next(self._to_take)
            return super()._bias(name) - self._taken
        return super()._bias(name) + (self._taken if name.endswith((ATTEND, NARROW)) else 0)

    def _summary(self, states: str) -> str:
        """As a product, since `ReduceMean` adds in an order that depends on the batch."""
        tokens = self._op("Shape", "places", end=1)
        share = self._op("Reciprocal", self._op("Cast", tokens, to=TensorProto.FLOAT))
        mean = self._op("MatMul", self._op("Expand", share, tokens), states)
        return self._op("Add", mean, self._of_last_layer)

    def _rounded(self, name: str, weight: Array, bias: Array, even: Array) -> Linear:
        if name.endswith(NARROW) and not name.endswith(ATTEND):
            return super()._rounded(name, weight, bias, even)
        channels = self._channels[name]
        even = even * (HEADROOM * (channels.reach / even).max() / LARGEST_VALUE)
        return _Fixed.of(channels.mean, even, weight * even[:, None], bias)

    def _apply(self, values: str, layer: Linear) -> str:
        if not isinstance(layer, _Fixed):
            return super()._apply(values, layer)
        return self._product(self._op("Mul", values, 1 / layer.even), layer)

    def _product(self, evened: str, layer: Linear) -> str:
        if not isinstance(layer, _Fixed):
            return super()._product(evened, layer)
        rounded = self._op("QuantizeLinear", evened, ONE, ZERO_POINT)
        inputs = rounded, layer.weight, ONE, layer.steps, ZERO_POINT, "", layer.bias
        return self._op("MatMulIntegerToFloat", *inputs, domain=RUNTIME)
