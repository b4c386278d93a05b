"""A recipe is a kind of model: what it needs to know of each text, and how it decides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from paraspark.legacy.corrected1.vote import CorrectedVote
from paraspark.legacy.folder import Model
from paraspark.legacy.v1.explanations import reasons
from paraspark.legacy.v1.features import Featurizer
from paraspark.legacy.v1.similarity_vector import ORIGINAL, ROUND_TRIPS
from paraspark.legacy.v1.vote import Vote
from paraspark.legacy.v2.harmony import harmonise
from paraspark.model.scorer import Reading
from paraspark.model.text import masks
from paraspark.model.text.edits import edit_between
from paraspark.options.models import ModelOptions
from paraspark.progress import Progress
from paraspark.text.pipelines import Pipeline
from paraspark.translation.translator import Translator

# Finds a folder on the machine that asks, which may be an executor.
Folder = Callable[[], Path]


@dataclass(frozen=True)
class TextNeeds:
    """What a recipe needs besides each text's vector.

    `lexicon` is the encoder's table of token vectors. Each of the `kinds` of facts is made for
    the text and, with a `translator`, for its round trips; `spanish` parses them. `english` reads
    the English translations.
    """

    lexicon: bool = False
    kinds: tuple[str, ...] = ()
    translator: Translator | None = None
    spanish: Pipeline | None = None
    english: Pipeline | None = None

    @property
    def variants(self) -> tuple[str, ...]:
        return (ORIGINAL, *(ROUND_TRIPS if self.translator else ()))

    @property
    def parsed_kinds(self) -> list[str]:
        return [kind for kind in self.kinds if kind != "encoder"]


def shortened(first: str, second: str) -> tuple[str, str] | None:
    harmony = harmonise(first, second)
    return harmony.texts if harmony.condensed else None


class Recipe(ABC):
    """`name` is the job that trains such models. An instance is sent to executors."""

    name: ClassVar[str]
    feature_version: ClassVar[int] = 1
    reading: ClassVar[Reading] = Reading(None, masks.masked, None, None, edit_between, shortened)

    @classmethod
    @abstractmethod
    def of_model(cls, stored: Mapping[str, Any], asked: ModelOptions, progress: Progress) -> Self:
        """From a model's `options`. Raises `UserError` if what was `asked` conflicts with them."""

    @property
    @abstractmethod
    def options(self) -> dict[str, Any]:
        """What a model stores of it."""

    @property
    @abstractmethod
    def needs(self) -> TextNeeds: ...

    @abstractmethod
    def featurizer(self, lexicon: Folder) -> Featurizer: ...

    @property
    def features(self) -> tuple[str, ...]:
        return self.featurizer(Path).names

    def at_effort(self, model: Model, effort: str) -> Model:
        """The model as it decides at this effort."""
        return model

    def questions(self, model: Model, pairs: pd.DataFrame, lexicon: Folder) -> list[str | None]:
        """What the judge must read of each pair, if anything."""
        return [None] * len(pairs)

    def decide(
        self, model: Model, pairs: pd.DataFrame, lexicon: Folder, columns: Collection[str]
    ) -> pd.DataFrame:
        """`probability`, `is_paraphrase`, `decided_by`, the features and, if `reasons` is among the
        `columns`, an explanation. `pairs` has the texts, and what `needs` asks for."""
        assert isinstance(model.vote, Vote)
        featurizer = self.featurizer(lexicon)
        features = featurizer(pairs, model.tables)
        probability = model.vote.probabilities(features)
        said = probability >= model.threshold
        stage = np.where(features.same, "rule", "features")
        results = pd.DataFrame(features.named, pairs.index, featurizer.names)
        if "reasons" in columns:
            unmatched = map(featurizer.unmatched, pairs["text1"], pairs["text2"])
            vote = model.vote.as_voters() if isinstance(model.vote, CorrectedVote) else model.vote
            results["reasons"] = reasons(vote, features, featurizer.names, list(said))
            results[["unmatched1", "unmatched2"]] = [list(map(" ".join, two)) for two in unmatched]
        return results.assign(probability=probability, is_paraphrase=said, decided_by=stage)
