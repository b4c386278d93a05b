"""The recipe of `builtin-2` and of `train`: one spelling, rules, word alignment and the judge."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from paraspark.frozen.corrected1.vote import CorrectedVote
from paraspark.frozen.v1.features import Features
from paraspark.frozen.v1.vote import Array, logistic, logit
from paraspark.frozen.v2 import spelling as spelled
from paraspark.frozen.v2.cascade import DECIMALS, EVERY_PAIR, Cascade
from paraspark.frozen.v2.explanations import Decision
from paraspark.frozen.v2.pair_features import PairFeatures, names_without_judge
from paraspark.models.model import Model
from paraspark.models.recipe import Folder, Spelling
from paraspark.models.word_alignment import WordAlignment
from paraspark.options.models import FAST, THOROUGH, ModelOptions
from paraspark.progress import Progress

CANONICAL = Spelling(spelled.canonical, spelled.masked, spelled.identity, spelled.edit_between)


@dataclass(frozen=True)
class JudgedAlignment(WordAlignment):
    """`judge` has its `name`, its `revision` and its summary's `width`, if the model has one."""

    feature_version = 2
    spelling = CANONICAL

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

    def decide(
        self, model: Model, pairs: pd.DataFrame, lexicon: Folder, columns: Collection[str]
    ) -> pd.DataFrame:
        """Also `relation`, `decided_by`, whether a pair is `doubted`, and whether a yes is
        `in_reach` of any verdict. Or else only the `question` for the judge, where there is one."""
        cascade, featurizer = model.vote, self.featurizer(lexicon)
        assert isinstance(cascade, Cascade)
        examined = featurizer.examine(pairs)
        features = featurizer.of(pairs, examined)
        if "question" in columns:
            asked = zip(examined, cascade.doubts(features), strict=True)
            questions = [pair.question if doubted else None for pair, doubted in asked]
            return pd.DataFrame({"question": questions}, pairs.index)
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
        if "doubted" in columns:
            results["doubted"] = cascade.doubts(features)
            results["in_reach"] = said | (_ceiling(cascade, features) >= model.threshold)
        for name in {"relation", "decided_by", "reasons"}.intersection(columns):
            results[name] = [getattr(decision, name) for decision in decisions]
        for side, name in enumerate(("unmatched1", "unmatched2") if "reasons" in columns else ()):
            results[name] = [decision.unmatched[side] for decision in decisions]
        named = compress(
            zip(featurizer.names, features.named.T, strict=True),
            (n in columns for n in featurizer.names),
        )
        return pd.DataFrame(results | dict(named), pairs.index)


def _ceiling(cascade: Cascade, features: Features) -> Array:
    """The highest probability that any verdict could give. Voters that don't hear the judge, such
    as builtin-2's cosine, hold it down."""
    vote = cascade.judged
    if vote is None or isinstance(vote, CorrectedVote) or vote.calibration[0] <= 0:
        return np.ones(len(features))
    unheard, first = (
        replace(features, named=np.nan_to_num(features.named)),
        len(names_without_judge()),
    )
    highest = [
        voter.probabilities(unheard)
        if voter.wide is None and not voter.layers[0][0][first:].any()
        else np.ones(len(features))
        for voter in vote.voters
    ]
    slope, intercept = vote.calibration
    average = np.average(highest, axis=0, weights=[voter.weight for voter in vote.voters])
    return np.round(logistic(slope * logit(average) + intercept), DECIMALS)
