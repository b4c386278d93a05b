"""8-bit products against float32, on one core of this CPU: python -m benchmarks.arithmetic"""

import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import held_out
from paraspark.model.folder import BUILT_IN, SMALL, WEIGHTS
from paraspark.model.hub import download
from paraspark.model.network import graph
from paraspark.model.network.conversion import convert, read_default
from paraspark.model.network.files import DEFAULT_REVISION, prepare_network
from paraspark.model.network.runtime import GRAPH, SMALL_GRAPH, Network
from paraspark.model.options import DEFAULT_JUDGE


def _in_float32(self: Any, evened: str, layer: Any) -> str:
    blocks = (layer.weight * layer.steps).reshape(-1, graph.BLOCK, len(layer.steps))
    weight = (graph.ROTATION @ blocks).reshape(layer.weight.shape).astype("f4")
    return self._op("Add", self._op("MatMul", evened, weight), layer.bias)


def main() -> None:
    changes = [BUILT_IN["builtin-3"] / name for name in (WEIGHTS, SMALL)]
    pairs = list(map("\n".join, held_out.everyday()[["text1", "text2"]].to_numpy()[::4]))
    source = download(DEFAULT_JUDGE, DEFAULT_REVISION, role="judge")
    with tempfile.TemporaryDirectory() as name:
        with patch.object(graph._Deberta, "_product", _in_float32):
            convert(*read_default(source), exact := Path(name, "float32"), *changes)
        for size, file in (("small", SMALL_GRAPH), ("large", GRAPH)):
            for way, folder in (
                ("8 bits", prepare_network(changes=changes).folder),
                ("float32", exact),
            ):
                (network := Network(folder, file)).verdicts(pairs[:10], threads=1)
                start = time.monotonic()
                network.verdicts(pairs, threads=1)
                print(
                    f"{size}, {way}: {len(pairs) / (time.monotonic() - start):.0f} pairs a second"
                )


if __name__ == "__main__":
    main()
