"""A recipe is a kind of model: what it needs to know of each text, and how it decides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.legacy.corrected_vote import CorrectedVote
from paraspark.legacy.folder import Model
from paraspark.legacy.v1.explanations import reasons
from paraspark.legacy.v1.pair_features import PairFeatures as FirstFeatures
from paraspark.legacy.v1.vote import Featurizer, Vote
from paraspark.legacy.v2.cascade import EVERY_PAIR, Cascade
from paraspark.legacy.v2.explanations import Decision
from paraspark.legacy.v2.normalised_pair import normalise_pair
from paraspark.legacy.v2.pair_features import PairFeatures
from paraspark.model.options import FAST, THOROUGH, ModelOptions
from paraspark.model.scorer import Reading
from paraspark.model.text import masks
from paraspark.model.text.edits import edit_between

# Finds a folder on the machine that asks, which may be an executor.
Folder = Callable[[], Path]


def shortened(first: str, second: str) -> tuple[str, str] | None:
    normalised = normalise_pair(first, second)
    return normalised.texts if normalised.condensed else None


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
    def text_analysis(self) -> Any:
        """What it needs of each text besides a vector. Without any, it reads token vectors."""
        return None

    @abstractmethod
    def featurizer(self, lexicon: Folder) -> Featurizer: ...

    @property
    def features(self) -> tuple[str, ...]:
        return self.featurizer(Path).names

    def at_effort(self, model: Model, effort: str) -> Model:
        """The model as it decides at this effort."""
        return model

    def network_inputs(
        self, model: Model, pairs: pd.DataFrame, lexicon: Folder
    ) -> list[str | None]:
        """What the judge must read of each pair, if anything."""
        return [None] * len(pairs)

    def decide(
        self, model: Model, pairs: pd.DataFrame, lexicon: Folder, columns: Collection[str]
    ) -> pd.DataFrame:
        """`probability`, `is_paraphrase`, `decided_by`, the features and, if `reasons` is among the
        `columns`, an explanation. `pairs` has the texts, and any `text_analysis`."""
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


@dataclass(frozen=True)
class WordAlignment(Recipe):
    name = "train"

    language: str | None = None
    mask: bool = False

    @classmethod
    def of_model(cls, stored: Mapping[str, Any], asked: ModelOptions, progress: Progress) -> Self:
        tools = asked.translation
        if tools.translator not in (None, "none") or tools.spacy_model or tools.english_spacy_model:
            raise UserError(
                "A translator or spaCy pipeline conflicts with the model, which has none."
            )
        return cls(stored["language"] or asked.reading.language, stored["mask"])

    @property
    def options(self) -> dict[str, Any]:
        return asdict(self)

    def featurizer(self, lexicon: Folder) -> Featurizer:
        return FirstFeatures(lexicon, self.language)


@dataclass(frozen=True)
class JudgedAlignment(WordAlignment):
    """`judge` has its `name`, its `revision` and its summary's `width`, if the model has one."""

    feature_version = 2
    reading = Reading(shortened=shortened)

    judge: Mapping[str, Any] | None = None

    @classmethod
    def of_model(cls, stored: Mapping[str, Any], asked: ModelOptions, progress: Progress) -> Self:
        return replace(super().of_model(stored, asked, progress), judge=stored["judge"])

    def featurizer(self, lexicon: Folder) -> PairFeatures:
        return PairFeatures(lexicon, self.language, self.judge["width"] if self.judge else 0)

    def at_effort(self, model: Model, effort: str) -> Model:
        assert isinstance(model.vote, Cascade)
        if effort == FAST:
            return replace(model, vote=replace(model.vote, judged=None, gate=(0.0, 0.0)))
        return (
            replace(model, vote=replace(model.vote, gate=EVERY_PAIR))
            if effort == THOROUGH
            else model
        )

    def network_inputs(
        self, model: Model, pairs: pd.DataFrame, lexicon: Folder
    ) -> list[str | None]:
        assert isinstance(model.vote, Cascade)
        examined = (featurizer := self.featurizer(lexicon)).examine(pairs)
        asked = zip(examined, model.vote.doubts(featurizer.of(pairs, examined)), strict=True)
        return [pair.network_input if doubted else None for pair, doubted in asked]

    def decide(
        self, model: Model, pairs: pd.DataFrame, lexicon: Folder, columns: Collection[str]
    ) -> pd.DataFrame:
        """Also `relation`."""
        cascade, featurizer = model.vote, self.featurizer(lexicon)
        assert isinstance(cascade, Cascade)
        examined = featurizer.examine(pairs)
        features = featurizer.of(pairs, examined)
        probability = cascade.probabilities(features)
        # Whatever the threshold, what a rule has ruled out stays out.
        said = (probability >= model.threshold) & ~cascade.ruled_out(features)
        texts = list(zip(pairs["text1"], pairs["text2"], strict=True))
        rules = [
            tuple(compress(cascade.rules, map(pair.named.get, cascade.rules))) for pair in examined
        ]
        verdicts = (
            pairs["verdict"].where(cascade.is_judged(features), None)
            if "verdict" in pairs
            else [None] * len(pairs)
        )
        decisions = list(map(Decision, texts, examined, said, rules, verdicts))
        results: dict[str, Any] = {"probability": probability, "is_paraphrase": said}
        for name in {"relation", "decided_by", "reasons"}.intersection(columns):
            results[name] = [getattr(decision, name) for decision in decisions]
        for side, name in enumerate(("unmatched1", "unmatched2") if "reasons" in columns else ()):
            results[name] = [decision.unmatched[side] for decision in decisions]
        named = compress(
            zip(featurizer.names, features.named.T, strict=True),
            (n in columns for n in featurizer.names),
        )
        return pd.DataFrame(results | dict(named), pairs.index)
