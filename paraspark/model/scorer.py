"""The one protocol between the jobs and a model: read a text, encode it, decide a pair."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paraspark.cores import usable_cores
from paraspark.model.encoder.files import EncoderFiles
from paraspark.model.encoder.runtime import load_encoder
from paraspark.model.network.files import NetworkFiles
from paraspark.model.network.pace import Pace
from paraspark.model.network.runtime import load_network
from paraspark.model.packing import cosines, pack, unpack
from paraspark.model.text import spelling as spelled
from paraspark.model.text.long_pairs import differing_parts
from paraspark.model.text.status import OK, TRANSLATION_FAILED, status_of
from paraspark.options.models import FAST

RESULTS = ("similarity", "probability", "is_paraphrase", "edit", "truncated", "status")
EXPLANATION = ("reasons", "unmatched1", "unmatched2")
LAST_RESULTS = ("relation", "decided_by", "request_probability")
ON_A_COPY = {"probability": 1.0, "is_paraphrase": True, "relation": "same", "decided_by": "rule"}
ON_A_COPY |= {"reasons": "same_text", "unmatched1": "", "unmatched2": ""}
# Every other column is a feature, in float32.
TYPES = dict.fromkeys(("similarity", "probability", "request_probability"), "double")
TYPES |= dict.fromkeys(("is_paraphrase", "truncated"), "boolean")
TYPES |= dict.fromkeys(("edit", "status", "relation", "decided_by", *EXPLANATION), "string")
TYPES |= {"network_input": "string"}
PANDAS_TYPES = {"double": "float64", "boolean": "boolean", "string": object, "float": "float32"}
BLOCK_PAIRS = 100  # What is worked out about them stays in the CPU's cache.
PAIRS_AT_ONCE = 10_000  # Bounds the vectors that are held.

Rewrite = Callable[[str], str]


def shortened(first: str, second: str) -> tuple[str, str] | None:
    """The parts in which two long texts differ, or None if they share nothing long."""
    whole = min(first, second), max(first, second)
    return None if (parts := differing_parts(*whole)) == whole else parts


@dataclass(frozen=True)
class Reading:
    """How a model reads texts. A step that is None changes nothing.

    `clean` gives the text that the model is handed, and `masked` what `--mask` then does. Texts of
    one `identity` are copies. The encoder reads what is `encoded`. `edit` names the way from one
    text to another, and `shortened` gives the parts of a long pair that the encoder compares.
    """

    clean: Rewrite | None = spelled.canonical
    masked: Rewrite = spelled.masked
    identity: Rewrite | None = spelled.identity
    encoded: Rewrite | None = None
    edit: Callable[[str, str], str] = spelled.edit_between
    shortened: Callable[[str, str], tuple[str, str] | None] = shortened

    def rewrite(self, *, mask: bool) -> Rewrite | None:
        clean, masked = self.clean, self.masked
        if not mask:
            return clean
        return (lambda text: masked(clean(text))) if clean else masked


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """A model at work. This one gives the similarity alone, and each format has a subclass.

    `name` is what the user called the model. On an executor, `find` says where a folder of the
    driver's is.
    """

    encoder: EncoderFiles
    network: NetworkFiles | None = None
    name: str = ""
    effort: str = FAST
    mask: bool = False
    threads: int = field(default_factory=usable_cores)
    find: Callable[[Path], Path] = Path

    @property
    def reading(self) -> Reading:
        return Reading()

    @property
    def threshold(self) -> float | None:
        """The probability from which a pair is a yes. None if it decides nothing."""
        return None

    @property
    def on_a_copy(self) -> Mapping[str, Any]:
        """What it decides about two texts that are copies."""
        return {} if self.threshold is None else ON_A_COPY

    @property
    def checksum(self) -> str | None:
        """Tells this model from any other."""
        return None

    @property
    def folders(self) -> dict[Path, str]:
        """What `decisions` reads, each with a key that changes when its content does."""
        return {}

    @property
    def text_analysis(self) -> Any:
        """The translations and parses that the Spanish paper's models need of each text."""
        return None

    def about(self) -> dict[str, Any]:
        """For `run.json`."""
        network = {"judge": self.network.describe()} if self.network else {}
        return {"encoder": self.encoder.describe(), **network}

    def describe(self, texts: list[str]) -> pd.DataFrame:
        """`vector`, `truncated` and any `text_analysis`, indexed by these distinct texts."""
        vectors, truncated = self.encode(list(map(self.reading.encoded or str, texts)))
        return pd.DataFrame({"vector": vectors, "truncated": truncated}, texts)

    def network_inputs(self, pairs: pd.DataFrame) -> Sequence[str | None]:
        """What the network must read of each pair, with a text on each line, or None. `pairs` has
        `text1`, `text2`, and what `describe` gives for each."""
        return [None] * len(pairs)

    def decisions(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """Those of the `columns` that this model adds. `pairs` now has the network's `verdict`."""
        return pd.DataFrame(index=pairs.index)

    # The rest is the same for every model.

    @property
    def rewrite(self) -> Rewrite | None:
        """What is done to each text first, if anything."""
        return self.reading.rewrite(mask=self.mask)

    def encode(self, texts: list[str]) -> tuple[list[bytes], list[bool]]:
        """Packed vectors, and whether each text was cut."""
        if not texts:
            return [], []
        files = self.encoder
        runtime = load_encoder(self.find(files.folder), files.precision, files.device, self.threads)
        vectors, truncated = runtime.encode(texts)
        return list(map(pack, vectors)), truncated

    def embed(self, texts: Sequence[str | None]) -> list[np.ndarray | None]:
        """A unit vector for each text that can be scored."""
        usable = list(dict.fromkeys(text for text in texts if text and status_of(text) == OK))
        packed, _ = self.encode(list(map(self.rewrite or str, usable)))
        vectors = {text: unpack([vector])[0] for text, vector in zip(usable, packed, strict=True)}
        return [vectors.get(text or "") for text in texts]

    def score(
        self, texts1: Sequence[str | None], texts2: Sequence[str | None], columns: Sequence[str]
    ) -> pd.DataFrame:
        """A row of these `columns` for each pair: any of `TYPES`, or the model's features."""
        pairs = pd.DataFrame({"text1": texts1, "text2": texts2}, dtype=object)
        verdicts = _Verdicts(self, parts=max(1, len(pairs) / PAIRS_AT_ONCE))
        parts = [self._score(part, columns, verdicts) for part in blocks(pairs, PAIRS_AT_ONCE)]
        return pd.concat(parts or [typed(pairs, columns)])

    def _score(
        self, pairs: pd.DataFrame, columns: Sequence[str], verdicts: "_Verdicts"
    ) -> pd.DataFrame:
        status = pd.Series(map(status_of, pairs["text1"], pairs["text2"]), pairs.index)
        usable = pairs[status == OK].map(self.rewrite or str)
        facts = self.describe(list(dict.fromkeys([*usable["text1"], *usable["text2"]])))
        described = usable
        for side in "12":
            described = described.join(facts.add_suffix(side), on=f"text{side}", how="inner")
        status[usable.index.difference(described.index)] = TRANSLATION_FAILED
        if self.network:
            inputs = self.decide(described, ["network_input"])["network_input"]
            described = described.assign(verdict=verdicts(list(inputs)))
        results = self.decide(described, columns).reindex(pairs.index).assign(status=status)
        return typed(results, columns)

    def decide(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """The same for pairs whose texts have been described."""
        parts = [typed(self._decide(block, columns), columns) for block in blocks(pairs)]
        return pd.concat(parts or [typed(pairs, columns)])

    def _decide(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        pairs = pairs.assign(
            similarity=cosines(unpack(pairs["vector1"]), unpack(pairs["vector2"])),
            truncated=pairs["truncated1"].astype(bool) | pairs["truncated2"].astype(bool),
        )
        if "network_input" in columns:
            return pd.DataFrame({"network_input": self.network_inputs(pairs)}, pairs.index)
        results = self.decisions(pairs, columns)
        if "edit" in columns:
            results["edit"] = list(map(self.reading.edit, pairs["text1"], pairs["text2"]))
        return results.assign(similarity=pairs["similarity"], truncated=pairs["truncated"])


class _Verdicts:
    """The network's outputs for one of several equal `parts` of the pairs at a time. The first
    part stands for them all in the estimate of time."""

    def __init__(self, scorer: Scorer, parts: float) -> None:
        self._scorer, self._parts, self._done = scorer, parts, 0
        self._pace: Pace | None = None

    def __call__(self, inputs: Sequence[str | None]) -> list[bytes | None]:
        verdicts, files, threads = {}, self._scorer.network, self._scorer.threads
        if files and (distinct := [pair for pair in dict.fromkeys(inputs) if pair]):
            if not self._pace and len(distinct) > 1:
                sizes = len(distinct), sum(map(len, distinct))
                count, characters = (round(size * self._parts) for size in sizes)
                self._pace = Pace(count, characters, threads)
            network = load_network(self._scorer.find(files.folder))
            outputs = network.verdicts(distinct, threads=threads, tell=self._count)
            verdicts = dict(zip(distinct, outputs, strict=True))
        return [verdicts.get(pair or "") for pair in inputs]

    def _count(self, more: int) -> None:
        self._done += more
        if self._pace:
            self._pace(self._done)


def result_columns(*, explain: bool) -> tuple[str, ...]:
    return RESULTS + (EXPLANATION if explain else ()) + LAST_RESULTS


def typed(results: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """These columns in their types. One that is missing is null."""
    types = {name: PANDAS_TYPES[TYPES.get(name, "float")] for name in columns}
    table = results.reindex(columns=list(columns)).astype(types)
    for name in (name for name in columns if types[name] is object):
        table[name] = table[name].where(table[name].notna(), None)
    return table


def blocks(pairs: pd.DataFrame, size: int = BLOCK_PAIRS) -> Iterator[pd.DataFrame]:
    return (pairs.iloc[start : start + size] for start in range(0, len(pairs), size))
