"""On executors: a converted network, in ONNX Runtime."""

import json
import os
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paraspark.model.hub import MANIFEST
from paraspark.model.tokenizer import Tokenizer

GRAPH, SMALL_GRAPH = "judge.onnx", "small.onnx"
EMBEDDINGS = "embeddings.npy"
TOKENIZER = "tokenizer.json"
LABELS = ("entailment", "neutral", "contradiction")
# Short pairs share one pass over the weights. A larger batch would leave the CPU's cache.
BATCH_TOKENS = 200

Tokens = list[list[int]]  # Of a pair, in each direction that is read.


class _RowsOnDisk:
    """A machine's workers share them through the system's cache of the file. The pages of a memory
    map would also count as each worker's own, which is what YARN limits."""

    def __init__(self, path: Path) -> None:
        table = np.load(path, mmap_mode="r")
        self._start, self._size, self._type = table.offset, table.strides[0], table.dtype
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def at(self, numbers: NDArray[np.int64]) -> NDArray[np.float16]:
        starts = (self._start + self._size * numbers).flat
        rows = b"".join(os.pread(self._file, self._size, start) for start in starts)
        return np.frombuffer(rows, self._type).reshape(*numbers.shape, -1)


class Network:
    """Reads only pairs of one length together, so that no result depends on a batch."""

    def __init__(self, folder: Path, graph: str = GRAPH, summarising: bool = False) -> None:
        import onnxruntime

        manifest = json.loads((folder / MANIFEST).read_text())
        self.max_tokens: int = manifest["max_tokens"]
        self._one_way: bool = manifest.get("one_way", False)
        self._labels = manifest.get("labels", slice(None))
        self._summarising = summarising or not self._one_way
        self._row_of_distance = np.array(manifest["row_of_distance"])
        self._tokenizer = _tokenizer(folder, plain=self._one_way)
        self._embeddings = _RowsOnDisk(folder / EMBEDDINGS)
        onnxruntime.disable_telemetry_events()  # The caller may have imported it before paraspark.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each length.
        self._session = onnxruntime.InferenceSession(
            folder / graph, options, providers=["CPUExecutionProvider"]
        )

    def verdicts(self, pairs: Iterable[str], *, threads: int) -> list[bytes]:
        """`outputs` in float16, for two texts on a line each. Empty if they are too long."""
        # A text of nothing but marks keeps its line breaks. The tokenizer reads them as spaces.
        ids = [self._ids(*pair.split("\n", 1)) for pair in pairs]
        batches = _batches(ids, self.max_tokens)
        answers = [b""] * len(ids)
        with ThreadPoolExecutor(threads) as pool:
            read = pool.map(self._read, ([ids[place] for place in own] for own in batches))
            verdicts = list(chain.from_iterable(read))
        for place, verdict in zip(chain(*batches), verdicts, strict=True):
            answers[place] = verdict.astype("<f2").tobytes()
        return answers

    def outputs(self, first: str, second: str) -> NDArray[np.float32]:
        """For a pair that fits in `max_tokens`. A network that reads one way gives a row of logits.

        A judge gives a row for "`second` follows from `first`", and one for the converse. Each has
        the logits of `LABELS`, then the summary.
        """
        return np.asarray(self._read([self._ids(first, second)])[0])

    def _ids(self, first: str, second: str) -> Tokens:
        ways = [(first, second)] if self._one_way else [(first, second), (second, first)]
        return [self._tokenizer.encode(*pair).ids for pair in ways]

    def _read(self, pairs: Sequence[Tokens]) -> NDArray[np.float32]:
        ids = list(chain(*pairs))
        order = np.arange(len(ids[0]))
        distances = order[:, None] - order + self.max_tokens
        rows, places = np.unique(self._row_of_distance[distances], return_inverse=True)
        embeddings = self._embeddings.at(np.array(ids)).astype(np.float32)
        inputs = {"embeddings": embeddings, "rows": rows, "places": places.reshape(distances.shape)}
        logits, summary = self._session.run(["logits", "summary"], inputs)
        outputs = np.hstack([logits[:, self._labels], summary]) if self._summarising else logits
        return outputs.reshape(len(pairs), len(pairs[0]), -1)


def _batches(pairs: Sequence[Tokens], longest: int) -> list[list[int]]:
    """The places of the pairs that are not too long."""
    places = defaultdict(list)
    for place, ways in enumerate(pairs):
        if len(ways[0]) <= longest:
            places[sum(map(len, ways))].append(place)
    sizes = {length: max(1, BATCH_TOKENS // length) for length in places}
    return sorted(
        own[start : start + sizes[length]]
        for length, own in places.items()
        for start in range(0, len(own), sizes[length])
    )


@lru_cache(maxsize=1)
def _tokenizer(folder: Path, *, plain: bool) -> Tokenizer:
    """A folder's two networks share it."""
    return Tokenizer(folder / TOKENIZER, plain=plain)


@lru_cache(maxsize=2)
def load_network(folder: Path, graph: str = GRAPH, summarising: bool = False) -> Network:
    """Once for each worker, which outlives its tasks."""
    return Network(folder, graph, summarising)
