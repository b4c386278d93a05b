"""A model at work: two lists of texts in, a table out. Spark's UDFs call this too."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paraspark.frozen.v1.packing import cosines, unpack
from paraspark.judge.files import JudgeFiles
from paraspark.models.describing import Hearing, describe, encode
from paraspark.models.judged_alignment import CANONICAL
from paraspark.models.model import Model
from paraspark.models.recipe import Folder, Recipe, Spelling, TextNeeds
from paraspark.options.models import FAST
from paraspark.text.status import OK, TRANSLATION_FAILED, status_of
from paraspark.vectors.encoder_files import EncoderFiles, lexicon_folder

RESULTS = ("similarity", "probability", "is_paraphrase", "edit", "truncated", "status")
EXPLANATION = ("reasons", "unmatched1", "unmatched2")
# An input column of such a name keeps it, and the result gives way.
LATER_RESULTS = ("relation", "decided_by")
# Every other column is a feature, in float32.
TYPES = {"similarity": "double", "probability": "double"}
TYPES |= dict.fromkeys(("is_paraphrase", "truncated", "doubted", "in_reach"), "boolean")
TYPES |= dict.fromkeys(("edit", "status", "question", *EXPLANATION, *LATER_RESULTS), "string")
PANDAS_TYPES = {"double": "float64", "boolean": "boolean", "string": object, "float": "float32"}
BLOCK_PAIRS = 100  # Their features stay in the CPU's cache.
PAIRS_AT_ONCE = 10_000  # Bounds the vectors that are held.


@dataclass(frozen=True)
class Scorer:
    """Without a `model` it gives the similarity alone. `name` is what the user called the model."""

    encoder: EncoderFiles
    recipe: Recipe | None
    lexicon: Folder
    mask: bool = False
    model: Model | None = None
    name: str = ""
    effort: str = FAST
    judge: JudgeFiles | None = None
    threads: int = os.cpu_count() or 1

    @classmethod
    def of(
        cls, encoder: EncoderFiles, recipe: Recipe | None = None, *, mask: bool = False
    ) -> "Scorer":
        folder = lexicon_folder(encoder) if recipe and recipe.needs.lexicon else encoder.folder
        return cls(encoder, recipe, partial(Path, folder), mask)

    @property
    def needs(self) -> TextNeeds:
        return self.recipe.needs if self.recipe else TextNeeds()

    @property
    def threshold(self) -> float | None:
        return self.model.threshold if self.model else None

    @property
    def spelling(self) -> Spelling:
        return self.recipe.spelling if self.recipe else CANONICAL

    @property
    def rewrite(self) -> Callable[[str], str] | None:
        """What is done to each text first, if anything."""
        return self.spelling.rewrite(mask=self.mask)

    def about(self) -> dict[str, Any]:
        """For `run.json`."""
        about: dict[str, Any] = {"encoder": self.encoder.describe()}
        if model := self.model:
            summary = {"name": self.name, "recipe": model.recipe, "threshold": model.threshold}
            about["classifier"] = summary | {"effort": self.effort} | model.training
        if self.judge:
            about["judge"] = self.judge.describe()
        return about | (self.recipe.options if self.recipe and self.needs.kinds else {})

    def embed(self, texts: Sequence[str | None]) -> list[np.ndarray | None]:
        """A unit vector for each text that can be scored."""
        usable = list(dict.fromkeys(text for text in texts if text and status_of(text) == OK))
        packed, _ = encode(list(map(self.rewrite or str, usable)), self.encoder, self.threads)
        vectors = {text: unpack([vector])[0] for text, vector in zip(usable, packed, strict=True)}
        return [vectors.get(text or "") for text in texts]

    def score(
        self, texts1: Sequence[str | None], texts2: Sequence[str | None], columns: Sequence[str]
    ) -> pd.DataFrame:
        """A row of these `columns` for each pair: any of `TYPES`, or the model's features."""
        pairs = pd.DataFrame({"text1": texts1, "text2": texts2}, dtype=object)
        count = max(1, len(pairs) / PAIRS_AT_ONCE)
        hear = Hearing(self.judge, count, self.threads) if self.judge else None
        parts = [self._score(part, columns, hear) for part in blocks(pairs, PAIRS_AT_ONCE)]
        return pd.concat(parts or [typed(pairs, columns)])

    def _score(
        self, pairs: pd.DataFrame, columns: Sequence[str], hear: Hearing | None
    ) -> pd.DataFrame:
        status = pd.Series(map(status_of, pairs["text1"], pairs["text2"]), pairs.index)
        usable = pairs[status == OK].map(self.rewrite or str)
        texts = list(dict.fromkeys([*usable["text1"], *usable["text2"]]))
        facts = describe(texts, self.needs, self.encoder, self.threads)
        described = usable
        for side in "12":
            described = described.join(facts.add_suffix(side), on=f"text{side}", how="inner")
        status[usable.index.difference(described.index)] = TRANSLATION_FAILED
        if hear:
            questions = self.decide(described, ["question"])["question"]
            described = described.assign(verdict=hear(list(questions)))
        results = self.decide(described, columns).reindex(pairs.index).assign(status=status)
        return typed(results, columns)

    def decide(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """The same for pairs that have what `needs` asks for about both texts."""
        parts = [typed(self._decide(block, columns), columns) for block in blocks(pairs)]
        return pd.concat(parts or [typed(pairs, columns)])

    def _decide(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        results = pd.DataFrame(index=pairs.index)
        if self.recipe and self.model:
            results = self.recipe.decide(self.model, pairs, self.lexicon, columns)
        if "edit" in columns:
            results["edit"] = list(map(self.spelling.edit, pairs["text1"], pairs["text2"]))
        return results.assign(
            similarity=cosines(unpack(pairs["vector1"]), unpack(pairs["vector2"])),
            truncated=pairs["truncated1"].astype(bool) | pairs["truncated2"].astype(bool),
        )


def result_columns(*, explain: bool) -> tuple[str, ...]:
    return RESULTS + EXPLANATION * explain + LATER_RESULTS


def typed(results: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """These columns in their types. One that is missing is null."""
    types = {name: PANDAS_TYPES[TYPES.get(name, "float")] for name in columns}
    table = results.reindex(columns=list(columns)).astype(types)
    for name in (name for name in columns if types[name] is object):
        table[name] = table[name].where(table[name].notna(), None)
    return table


def blocks(pairs: pd.DataFrame, size: int = BLOCK_PAIRS) -> Iterator[pd.DataFrame]:
    return (pairs.iloc[start : start + size] for start in range(0, len(pairs), size))
