"""8-bit products against float32, on one core of this CPU: python -m benchmarks.arithmetic"""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks import held_out
from paraspark.model.folder import BUILT_IN, SMALL, WEIGHTS
from paraspark.model.hub import download
from paraspark.model.network.checkpoint import Array
from paraspark.model.network.conversion import KINDS, convert, read_default
from paraspark.model.network.files import DEFAULT_REVISION, prepare_network
from paraspark.model.network.graph import Graph, Linear
from paraspark.model.network.runtime import GRAPH, SMALL_GRAPH, Network
from paraspark.model.options import DEFAULT_JUDGE


class _InFloat32(Graph):
    """It neither centres nor rotates, so it pays for nothing that only 8 bits need."""

    def _rounded(self, name: str, weight: Array, bias: Array, even: Array) -> Linear:
        bias, ones = bias - self._channels[name].mean @ weight, even / even
        return Linear(0 * ones, ones, weight, 0 * bias + 1, bias)  # type: ignore[arg-type]

    def _apply(self, values: str, layer: Linear) -> str:
        return self._op("Add", self._op("MatMul", values, layer.weight * layer.steps), layer.bias)

    def _product(self, evened: str, layer: Linear) -> str:
        return self._apply(evened, layer)


def _pairs_a_second(network: Network, pairs: list[str]) -> float:
    start = time.monotonic()
    network.verdicts(pairs, threads=1)
    return len(pairs) / (time.monotonic() - start)


def main() -> None:
    changes = [BUILT_IN["builtin-3"] / name for name in (WEIGHTS, SMALL)]
    pairs = list(map("\n".join, held_out.everyday()[["text1", "text2"]].to_numpy()[::6]))
    source = download(DEFAULT_JUDGE, DEFAULT_REVISION, role="judge")
    with tempfile.TemporaryDirectory() as name:
        with patch.dict(KINDS, dict.fromkeys(KINDS, _InFloat32)):
            convert(*read_default(source), exact := Path(name, "float32"), *changes)
        folders = prepare_network(changes=changes).folder, exact
        for size, file in (("small", SMALL_GRAPH), ("large", GRAPH)):
            both = [Network(folder, file) for folder in folders]
            ours, theirs = (max(_pairs_a_second(own, pairs) for _ in range(2)) for own in both)
            print(f"{size}: {ours:.0f} pairs a second against {theirs:.0f}, {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
