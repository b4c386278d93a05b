"""Word vectors, trained on the input or given, and sentence vectors from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.core.machine import temporary_folder
from paraspark.model.packing import pack
from paraspark.model.text.normalise import words
from paraspark.papers.aravec import lookup_words

Floats = NDArray[np.floating]

DIMENSIONS = 100
MAX_WORDS = 200_000
# A thousand pairs need hundreds of passes. Larger inputs get fewer, down to gensim's usual five.
MOST_EPOCHS = 200
FEWEST_EPOCHS = 5
WORD_BUDGET = 20_000_000

MAX_LOOKUP_WORDS = 200_000
WEIGHTINGS = ("mean", "tfidf")

Tokenizer = Callable[[str], list[str]]


@dataclass(frozen=True)
class WordVectors:
    """`rows` gives each word's row of `matrix`. Two spellings of one word share a row."""

    rows: dict[str, int]
    matrix: Floats

    def terms(self, words: Iterable[str]) -> list[int]:
        """The known words' rows, sorted so that word order can't change even a rounding."""
        return sorted(self.rows[word] for word in words if word in self.rows)

    def sentence(self, terms: Sequence[int], weights: Floats) -> Floats:
        """The sum over a sentence's terms of (n_t / N_d) x weight x vector."""
        return weights[terms] @ self.matrix[terms].astype(np.float64) / len(terms)


def inverse_document_frequency(containing: NDArray[np.integer], documents: int) -> Floats:
    """The paper's log(N / n), without smoothing."""
    return np.log(documents / np.maximum(containing, 1))


def train_word2vec(corpus: Path, *, seed: int) -> WordVectors:
    """Skip-gram on a file with one sentence a line, its words separated by spaces."""
    from gensim.models.word2vec import LineSentence, Word2Vec  # Slow to import.

    # Only one worker, reading in a fixed order, gives the same vectors every time.
    model = Word2Vec(
        vector_size=DIMENSIONS, sg=1, min_count=1, max_final_vocab=MAX_WORDS, workers=1, seed=seed
    )
    sentences = LineSentence(str(corpus))
    model.build_vocab(sentences)
    if len(model.wv):
        epochs = min(MOST_EPOCHS, max(FEWEST_EPOCHS, WORD_BUDGET // model.corpus_total_words))
        model.train(sentences, total_examples=model.corpus_count, epochs=epochs)
    return WordVectors(dict(model.wv.key_to_index), model.wv.vectors)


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
    """`text`, `mean` and `tfidf` (packed vectors) for each text that has a known word.

    Needs `text` and `copies`: each copy of a text is a document.
    """
    shared = texts.sparkSession.sparkContext.broadcast(vectors)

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
                (text, *(pack(shared.value.sentence(known, weights)) for weights in weightings))
                for text in batch["text"]
                if (known := shared.value.terms(tokenize(text)))
            ]
            yield pd.DataFrame(rows, columns=["text", *WEIGHTINGS])

    schema = "text string, mean binary, tfidf binary"
    return texts.select("text").mapInPandas(embed, schema)
