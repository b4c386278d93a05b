"""A recipe's features and folds without Spark, by the code that executors run."""

import pandas as pd

from builders.stores import with_vectors
from paraspark.fitting.folds import Integers, make_folds
from paraspark.frozen.v1.features import Features
from paraspark.frozen.v1.normalise import fold
from paraspark.models.recipe import Recipe
from paraspark.models.scorer import Scorer
from paraspark.models.word_alignment import WordAlignment
from paraspark.vectors.encoder_files import DEFAULT_ENCODER, prepare_encoder

VERSION_1 = WordAlignment()


def features_of(pairs: pd.DataFrame, recipe: Recipe = VERSION_1) -> Features:
    scorer = Scorer.of(prepare_encoder(DEFAULT_ENCODER), recipe)
    texts = pairs[["text1", "text2"]].map(scorer.rewrite or str)
    return recipe.featurizer(scorer.lexicon)(with_vectors(texts), {})


def folds_of(pairs: pd.DataFrame) -> Integers:
    first, second = ([fold(text) for text in pairs[column]] for column in ("text1", "text2"))
    return make_folds(first, second, seed=0).of_pair
