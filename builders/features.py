"""A recipe's features and folds without Spark, by the code that executors run."""

from collections.abc import Iterable
from itertools import compress

import pandas as pd

from builders.stores import verdicts, with_vectors
from paraspark.fitting.folds import Integers, make_folds
from paraspark.legacy.judged_alignment import JudgedAlignment
from paraspark.legacy.recipe import Recipe
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.features import Features
from paraspark.legacy.v2.examination import RULES
from paraspark.legacy.word_alignment import WordAlignment
from paraspark.model.encoder.files import DEFAULT_ENCODER, prepare_encoder
from paraspark.model.text.normalise import fold
from paraspark.model.text.spelling import canonical

VERSION_1 = WordAlignment()


def features_of(pairs: pd.DataFrame, recipe: Recipe = VERSION_1) -> Features:
    scorer = VoteScorer.of(prepare_encoder(DEFAULT_ENCODER), recipe)
    texts = pairs[["text1", "text2"]].map(scorer.rewrite or str)
    return recipe.featurizer(scorer.lexicon)(with_vectors(texts), {})


def folds_of(pairs: pd.DataFrame) -> Integers:
    first, second = ([fold(text) for text in pairs[column]] for column in ("text1", "text2"))
    return make_folds(first, second, seed=0).of_pair


def judged_features(
    pairs: pd.DataFrame, recipe: JudgedAlignment, *, asked: Iterable[bool] | None = None
) -> Features:
    """With a verdict on the pairs that are `asked` about, or else on all that no rule settles."""
    featurizer = recipe.featurizer(VoteScorer.of(prepare_encoder(DEFAULT_ENCODER), recipe).lexicon)
    described = with_vectors(pairs[["text1", "text2"]].map(canonical)).reset_index(drop=True)
    examined = featurizer.examine(described)
    is_open = [not (pair.same or any(map(pair.named.get, RULES))) for pair in examined]
    is_open = is_open if asked is None else list(asked)
    answers = iter(verdicts([pair.question for pair in compress(examined, is_open)]))
    described["verdict"] = [next(answers) if heard else None for heard in is_open]
    return featurizer.of(described, examined)
