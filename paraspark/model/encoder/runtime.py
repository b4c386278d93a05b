"""Texts to tokens, and to unit vectors. Stored models compute with the token functions."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import regex
from numpy.typing import NDArray

from paraspark.core.errors import UserError
from paraspark.model.hub import MANIFEST
from paraspark.model.text.normalise import clean
from paraspark.model.tokenizer import Tokenizer

TABLE = "token_vectors.npy"
UNKNOWN_TOKENS = ("<unk>", "[UNK]")
OTHER_SCRIPT = regex.compile(r"[\p{L}\p{M}--\p{Latin}--\p{Arabic}--\p{Inherited}]+", regex.V1)
LETTERS_IN_TWO_PIECES = 7

BATCH_TOKENS = 384
NO_GPU = "--device cuda was asked for, but torch finds no GPU."

Vectors = NDArray[np.float32]


def write_table(embeddings: NDArray[np.floating], folder: Path) -> None:
    """Centred, since the embeddings share a large common part, and stored in 8 bits."""
    centred = embeddings - embeddings.mean(axis=0)
    scale = 127 / (6 * centred.std())
    np.save(folder / TABLE, np.clip(np.round(centred * scale), -127, 127).astype(np.int8))


@lru_cache(maxsize=1)
def load_tokenizer(folder: Path) -> Tokenizer:
    return Tokenizer(folder / "tokenizer.json")


def is_a_word(tokenizer: Any, code: str) -> bool:
    """A word in capitals looks like a code. The tokenizer has a real word in few pieces."""
    pieces = tokenizer.encode(code.lower(), add_special_tokens=False).ids
    return code.isalpha() and len(pieces) <= 1 + len(code) // LETTERS_IN_TWO_PIECES


def differ_in_unknown_letters(tokenizer: Any, first: str, second: str) -> bool:
    """Whether two texts differ in letters that the encoder has no tokens for."""
    a, b = (set(OTHER_SCRIPT.findall(text)) for text in (first, second))
    if not (differing := " ".join(a ^ b)):
        return False
    encoded = tokenizer.encode(differing, add_special_tokens=False)
    unknown = {tokenizer.token_to_id(token) for token in UNKNOWN_TOKENS}
    spans = (span for n, span in zip(encoded.ids, encoded.offsets, strict=True) if n in unknown)
    unread = "".join(differing[start:end] for start, end in spans)
    in_first, in_second = Counter(first), Counter(second)
    return 2 * len(unread) > len(differing) or any(in_first[c] != in_second[c] for c in unread)


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> tuple[Vectors, list[bool]]:
        """A unit vector for each text, and whether the text was cut at the token limit."""


@lru_cache(maxsize=2)
def load_encoder(folder: Path, precision: str, device: str, threads: int) -> Encoder:
    """Once for each worker, which outlives its tasks. Long pairs' parts may need a second one."""
    if precision == "int8":
        return Int8Encoder(folder, threads=threads)
    return TorchEncoder(folder, device=device, threads=threads)


class Int8Encoder:
    """CTranslate2, without torch. A text's vector is the same alone and in any batch.

    Each thread has batches of its own: they are too small to gain much from being shared.
    """

    def __init__(self, folder: Path, *, threads: int) -> None:
        if _has_avx512():  # CTranslate2 stops at AVX2 unless told.
            os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
        import ctranslate2

        manifest = json.loads((folder / MANIFEST).read_text())
        self._max_tokens: int = manifest["max_tokens"]
        self._mean_pooled = manifest["pooling"] == "mean"
        self._tokenizer = load_tokenizer(folder)
        self._threads = threads
        self._model = ctranslate2.Encoder(
            str(folder), compute_type="int8", inter_threads=threads, intra_threads=1
        )

    def encode(self, texts: Sequence[str]) -> tuple[Vectors, list[bool]]:
        limit = self._max_tokens
        whole = [self._tokenizer.encode(clean(text)).ids for text in texts]
        cut = [ids if len(ids) <= limit else [*ids[: limit - 1], ids[-1]] for ids in whole]
        batches = list(_unpadded_batches([len(ids) for ids in cut]))
        with ThreadPoolExecutor(self._threads) as pool:
            pooled = pool.map(self._pooled, ([cut[place] for place in own] for own in batches))
            vectors = np.vstack(list(pooled))[np.argsort(np.concatenate(batches))]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors, [len(ids) > limit for ids in whole]

    def _pooled(self, batch: list[list[int]]) -> Vectors:
        states = np.asarray(self._model.forward_batch(batch).last_hidden_state)
        return states.mean(axis=1) if self._mean_pooled else states[:, 0].copy()


def _unpadded_batches(lengths: list[int]) -> Iterator[list[int]]:
    """Places of texts with the same number of tokens, few enough to stay in the CPU's cache."""
    by_length: dict[int, list[int]] = {}
    for place, length in enumerate(lengths):
        by_length.setdefault(length, []).append(place)
    for length, places in by_length.items():
        size = max(1, BATCH_TOKENS // length)
        yield from (places[start : start + size] for start in range(0, len(places), size))


def _has_avx512() -> bool:
    cpu = Path("/proc/cpuinfo")
    needed = {"avx512f", "avx512cd", "avx512vl", "avx512bw", "avx512dq"}
    return cpu.exists() and needed <= set(cpu.read_text().split())


def cuda_device(address: str) -> str:
    """torch counts only the GPUs that are visible, and Spark may count all of the machine's."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    return f"cuda:{visible.index(address) if address in visible else address}"


class TorchEncoder:
    """Any sentence-transformers model, in float32."""

    def __init__(self, folder: Path, *, device: str, threads: int) -> None:
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        logging.set_verbosity_error()
        torch.set_num_threads(threads)
        if device != "cpu" and not torch.cuda.is_available():
            raise UserError(NO_GPU)
        model = SentenceTransformer(str(folder), device=device, local_files_only=True)
        self._model: Any = model.float()  # It comes in the precision that it was saved in.

    def encode(self, texts: Sequence[str]) -> tuple[Vectors, list[bool]]:
        cleaned = [clean(text) for text in texts]
        vectors = self._model.encode(cleaned, normalize_embeddings=True, show_progress_bar=False)
        tokenizer, limit = self._model.tokenizer, self._model.max_seq_length
        if not (callable(tokenizer) and limit):  # Static embeddings have no limit.
            return vectors.astype(np.float32), [False] * len(texts)
        lengths = map(len, tokenizer(cleaned, truncation=False)["input_ids"])
        return vectors.astype(np.float32), [length > limit for length in lengths]
