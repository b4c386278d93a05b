from math import log, sqrt

import numpy as np
import pandas as pd
import pytest

from paraspark.legacy.v1.parsing import load_pipeline, syntactic_ngrams
from paraspark.legacy.v1.similarity_vector import (
    SimilarityVector,
    hash_terms,
    unpack_terms,
    word_ngrams,
)
from paraspark.model.packing import pack


def test_terms_unseen_in_training_count_as_rare():
    tables = {
        "documents": np.array(9),
        "words.terms": unpack_terms(hash_terms(["el"])),
        "words.frequencies": np.array([9]),
    }
    pair = {
        "original_words_1": [hash_terms(["el", "el", "sol"])],
        "original_words_2": [hash_terms(["el", "mar"])],
        "original_encoder_1": [pack([1, 0])],
        "original_encoder_2": [pack([0.6, 0.8])],
    }
    vector = SimilarityVector(("original",), ("words", "encoder"), english=False)
    found = dict(zip(vector.names, vector(pd.DataFrame(pair), tables).named[0], strict=True))
    rare = log(10 / 2) + 1
    assert found == pytest.approx(
        {
            "original_words_cosine": 2 / sqrt((4 + rare**2) * (1 + rare**2)),
            "original_words_jaccard": 1 / 3,
            "original_encoder_cosine": 0.6,
            "original_encoder_jaccard": 0.6 / (1 + 1 - 0.6),
        }
    )


def test_word_ngrams():
    assert word_ngrams("El sol, sale") == ["el", "sol", "sale", "el sol", "sol sale", "el sol sale"]


def test_syntactic_ngrams_follow_the_tree_not_the_line(spanish_pipeline):
    nlp = load_pipeline(spanish_pipeline.folder)
    document = nlp("El niño come manzanas rojas.")
    assert set(syntactic_ngrams(document, 2)) == {
        "niño el",
        "come niño",
        "come manzanas",
        "manzanas rojas",
    }
    assert set(syntactic_ngrams(document, 3)) == {"come niño el", "come manzanas rojas"}
    assert syntactic_ngrams(nlp("¡Hola!"), 3) == ["hola"]
