"""The one protocol between the jobs and a model: how it reads a text, and decides a pair."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from paraspark.core.machine import usable_cores
from paraspark.model.encoder.files import EncoderFiles
from paraspark.model.network.files import NetworkFiles
from paraspark.model.options import FAST
from paraspark.model.packing import cosines, unpack
from paraspark.model.text import spelling as spelled
from paraspark.model.text.long_pairs import differing_parts

RESULTS = ("similarity", "probability", "is_paraphrase", "edit", "truncated", "status")
EXPLANATION = ("reasons", "unmatched1", "unmatched2")
LAST_RESULTS = ("relation", "decided_by", "request_probability")
DECIDED = ("probability", "is_paraphrase", *LAST_RESULTS, *EXPLANATION)
ON_A_COPY = {"probability": 1.0, "is_paraphrase": True, "relation": "same", "decided_by": "rule"}
ON_A_COPY |= {"reasons": "same_text", "unmatched1": "", "unmatched2": ""}
# Every other column is a feature, in float32.
TYPES = dict.fromkeys(("similarity", "probability", "request_probability"), "double")
TYPES |= dict.fromkeys(("is_paraphrase", "truncated"), "boolean")
TYPES |= dict.fromkeys(("edit", "status", "relation", "decided_by", *EXPLANATION), "string")
TYPES |= {"network_input": "string"}
PANDAS_TYPES = {"double": "float64", "boolean": "boolean", "string": object, "float": "float32"}
VERDICTS = ("verdict", "second_verdict")
DUPLICATE_SIMILARITY = 0.9  # Where the cosine alone decides.
BLOCK_PAIRS = 100  # What is worked out about them stays in the CPU's cache.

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

    A `second_network`, in the first one's folder, reads the pairs that the first leaves in doubt.
    `name` is what the user called the model. Below `lowest_similarity` it hardly ever deletes a
    row. On an executor, `find` says where a folder of the driver's is. One that was opened from
    options has a `key`, which is the same only for those that give the same results.
    """

    encoder: EncoderFiles
    network: NetworkFiles | None = None
    second_network: NetworkFiles | None = None
    name: str = ""
    effort: str = FAST
    mask: bool = False
    key: str | None = None
    lowest_similarity: float = DUPLICATE_SIMILARITY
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

    def network_inputs(self, pairs: pd.DataFrame) -> Sequence[str | None]:
        """What the network must read of each pair, with a text on each line, or None. `pairs` has
        `text1`, `text2`, and each one's `vector`, `truncated` and `text_analysis`. If it has the
        first network's `verdict` too, it is the second's inputs."""
        return [None] * len(pairs)

    def decisions(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """Those of the `columns` that this model adds. `pairs` now has the networks' `VERDICTS`."""
        return pd.DataFrame(index=pairs.index)

    # The rest is the same for every model.

    @property
    def networks(self) -> dict[str, NetworkFiles]:
        """By the column of their verdicts, in the order in which they read."""
        both = zip(VERDICTS, (self.network, self.second_network), strict=True)
        return {column: network for column, network in both if network}

    @property
    def rewrite(self) -> Rewrite | None:
        """What is done to each text first, if anything."""
        return self.reading.rewrite(mask=self.mask)

    def decide(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """A row of these `columns` for each pair: any of `TYPES`, or the model's features."""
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
