"""The recipe of `builtin-2` and of `train`: one spelling, rules, word alignment and the judge."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import pandas as pd

from paraspark.legacy.folder import Model
from paraspark.legacy.recipe import Folder, shortened
from paraspark.legacy.v2.cascade import EVERY_PAIR, Cascade
from paraspark.legacy.v2.explanations import Decision
from paraspark.legacy.v2.pair_features import PairFeatures
from paraspark.legacy.word_alignment import WordAlignment
from paraspark.model.scorer import Reading
from paraspark.options.models import FAST, THOROUGH, ModelOptions
from paraspark.progress import Progress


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

    def questions(self, model: Model, pairs: pd.DataFrame, lexicon: Folder) -> list[str | None]:
        assert isinstance(model.vote, Cascade)
        examined = (featurizer := self.featurizer(lexicon)).examine(pairs)
        asked = zip(examined, model.vote.doubts(featurizer.of(pairs, examined)), strict=True)
        return [pair.question if doubted else None for pair, doubted in asked]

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
            pairs["verdict"].where(cascade.heard(features), None)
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
