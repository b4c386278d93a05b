"""What the similarity vector knows of one text, besides the encoder's vector."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from paraspark.legacy.v1.similarity_vector import hash_terms, word_ngrams
from paraspark.model.packing import pack
from paraspark.model.text.normalise import WORD, clean, fold

UNUSED = ["ner", "lemmatizer", "attribute_ruler", "morphologizer", "tagger", "senter"]
# spaCy's parser needs about 1 GB for 100,000 characters.
PARSED_CHARACTERS = 20_000


def parse(text: str, kinds: Sequence[str], pipeline: Path | None) -> list[bytes]:
    """Its `words`, `syntax2`, `syntax3` and `spacy`, as far as they are among `kinds`."""
    packed = {"words": hash_terms(word_ngrams(text))} if "words" in kinds else {}
    if pipeline:
        nlp, start = load_pipeline(pipeline), clean(text)[:PARSED_CHARACTERS]
        # One at a time: in a batch, rounding depends on the neighbours and can change a parse.
        document = nlp(start) if "syntax2" in kinds else nlp.make_doc(start)
        packed["spacy"] = pack(document.vector)
        packed |= {f"syntax{n}": hash_terms(syntactic_ngrams(document, n)) for n in (2, 3)}
    return [packed[kind] for kind in kinds]


@lru_cache(maxsize=2)
def load_pipeline(folder: Path) -> Any:
    import spacy

    return spacy.load(folder, exclude=UNUSED)


def syntactic_ngrams(document: Any, length: int) -> list[str]:
    """The downward paths of that many words in the dependency tree.

    A text too short to have any stands for itself, so that it still matches its own copy.
    """
    paths = []
    for token in document:
        path = [token]
        while len(path) < length and path[0].head.i != path[0].i:
            path.insert(0, path[0].head)
        if len(path) == length and all(WORD.search(step.text) for step in path):
            paths.append(" ".join(fold(step.text) for step in path))
    return paths or [" ".join(WORD.findall(fold(document.text)))]
