"""Sentence vectors from word vectors."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.packing import pack
from paraspark.model.text.normalise import words
from paraspark.runtime.shipping import share
from paraspark.temporary import temporary_folder
from paraspark.text.aravec import lookup_words
from paraspark.vectors.word2vec import train_word2vec
from paraspark.vectors.word_vectors import WordVectors, inverse_document_frequency

MAX_LOOKUP_WORDS = 200_000
WEIGHTINGS = ("mean", "tfidf")

Tokenizer = Callable[[str], list[str]]


def self_trained_vectors(sentences: DataFrame, *, seed: int) -> WordVectors:
    """Train on `text` in the order of `row` and `side`, streamed through a file on the driver."""
    with temporary_folder() as folder:
        corpus = folder / "corpus.txt"
        with corpus.open("w", encoding="utf-8") as file:
            for (text,) in sentences.orderBy("row", "side").select("text").toLocalIterator():
                print(*words(text), file=file)
        return train_word2vec(corpus, seed=seed)


def words_to_look_up(sentences: DataFrame) -> list[str]:
    """The most frequent words of `text`: at most `MAX_LOOKUP_WORDS`."""

    @F.pandas_udf("array<string>")  # type: ignore[call-overload]
    def split(texts: pd.Series) -> pd.Series:
        return pd.Series([lookup_words(text) for text in texts], dtype=object)

    counts = sentences.select(F.explode(split("text")).alias("word")).groupBy("word").count()
    return [word for word, _ in counts.orderBy(F.desc("count"), "word").head(MAX_LOOKUP_WORDS)]


def sentence_vectors(texts: DataFrame, vectors: WordVectors, tokenize: Tokenizer) -> DataFrame:
    """`key`, `mean` and `tfidf` (packed vectors) for each text that has a known word.

    Needs `key`, `text` and `copies`: each copy of a text is a document.
    """
    shared = share(texts.sparkSession, vectors)

    @F.pandas_udf("array<int>")  # type: ignore[call-overload]
    def distinct_terms(batch: pd.Series) -> pd.Series:
        # Every document also holds the term -1, whose frequency is therefore their number.
        terms = [[-1, *set(shared.value.terms(tokenize(text)))] for text in batch]
        return pd.Series(terms, dtype=object)

    terms = texts.select(F.explode(distinct_terms("text")).alias("term"), "copies")
    containing = np.zeros(len(vectors.matrix) + 1, dtype=np.int64)
    for term, count in terms.groupBy("term").sum("copies").collect():  # A row for each vector.
        containing[term] = count
    idf = inverse_document_frequency(containing[:-1], int(containing[-1]))
    weightings = np.ones_like(idf), idf

    def embed(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            rows = [
                (key, *(pack(shared.value.sentence(known, weights)) for weights in weightings))
                for key, text in zip(batch["key"], batch["text"], strict=True)
                if (known := shared.value.terms(tokenize(text)))
            ]
            yield pd.DataFrame(rows, columns=["key", *WEIGHTINGS])

    schema = "key binary, mean binary, tfidf binary"
    return texts.select("key", "text").mapInPandas(embed, schema)
