"""Word2vec trained on the input."""

from pathlib import Path

from paraspark.vectors.word_vectors import WordVectors

DIMENSIONS = 100
MAX_WORDS = 200_000
# A thousand pairs need hundreds of passes. Larger inputs get fewer, down to gensim's usual five.
MOST_EPOCHS = 200
FEWEST_EPOCHS = 5
WORD_BUDGET = 20_000_000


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
