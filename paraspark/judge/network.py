"""On executors: the converted judge, without torch."""

import json
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paraspark.hub import MANIFEST

GRAPH = "judge.onnx"
EMBEDDINGS = "embeddings.npy"
TOKENIZER = "tokenizer.json"
LABELS = ("entailment", "neutral", "contradiction")


class Network:
    """Reads one pair at a time, so that no result depends on a batch."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        import onnxruntime
        from tokenizers import Tokenizer

        manifest = json.loads((folder / MANIFEST).read_text())
        self.max_tokens: int = manifest["max_tokens"]
        self._labels: list[int] = manifest["labels"]
        self._row_of_distance = np.array(manifest["row_of_distance"])
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # Mapped, so that a machine's workers share it, and hold only the tokens that they meet.
        self._embeddings = np.load(folder / EMBEDDINGS, mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each length.
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, providers=["CPUExecutionProvider"]
        )

    def verdicts(self, questions: Iterable[str], *, threads: int) -> Iterator[bytes]:
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(self.verdict, questions)

    def verdict(self, question: str) -> bytes:
        """`both_ways` in float16, for two texts on a line each. Empty if they are too long."""
        first, second = question.split("\n")
        if len(self._tokenizer.encode(first, second).ids) > self.max_tokens:
            return b""
        return self.both_ways(first, second).astype("<f2").tobytes()

    def both_ways(self, first: str, second: str) -> NDArray[np.float32]:
        """A row for "`second` follows from `first`", and one for the converse. Each has the logits
        of `LABELS`, then the summary. The pair must fit in `max_tokens`."""
        ids = [self._tokenizer.encode(*pair).ids for pair in ((first, second), (second, first))]
        order = np.arange(len(ids[0]))
        distances = order[:, None] - order + self.max_tokens
        rows, places = np.unique(self._row_of_distance[distances], return_inverse=True)
        embeddings = self._embeddings[ids].astype(np.float32)
        inputs = {"embeddings": embeddings, "rows": rows, "places": places.reshape(distances.shape)}
        logits, summary = self._session.run(["logits", "summary"], inputs)
        return np.hstack([logits[:, self._labels], summary])


@lru_cache(maxsize=1)
def load_network(folder: Path) -> Network:
    """Once for each worker, which outlives its tasks."""
    return Network(folder)
