"""The sets that `adapting` labels, each with a starting model that never saw it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.held_out import everyday
from builders import builtin2, corpora
from builders.broad_pairs import FIRST_HELD_OUT_INTENT, training_pairs
from builders.features import features_of, folds_of, judged_features
from builders.stores import encoded
from paraspark.digests import digest_of_value
from paraspark.fitting.folds import Integers
from paraspark.fitting.validation import Fit
from paraspark.fitting.voters import Truth
from paraspark.home import home
from paraspark.legacy.folder import load_built_in, load_model, save_model
from paraspark.legacy.judged_alignment import JudgedAlignment
from paraspark.legacy.v1.features import Features
from paraspark.legacy.v2.cascade import Cascade
from paraspark.model.folder import BUILT_IN, ModelFolder
from paraspark.model.packing import unpack
from paraspark.model.text.spelling import canonical
from paraspark.options.models import CANDIDATE_SIMILARITY, STARTING_MODEL

MOST_PAIRS = 2_000
QUERIES = 5_000
NEIGHBOURS = 10


def _candidates(queries: pd.DataFrame) -> pd.DataFrame:
    """The pairs that mine would weigh, with the same intent as yes."""
    queries = queries.drop_duplicates("text").sample(QUERIES, random_state=0)
    texts, intents = queries["text"].to_numpy(), queries["intent"].to_numpy()
    read = list(map(canonical, texts))
    vectors = unpack(encoded(read).loc[read, "vector"])
    cosines = vectors @ vectors.T - 2 * np.eye(len(texts), dtype=np.float32)
    lowest = np.maximum(np.sort(cosines)[:, [-NEIGHBOURS]], CANDIDATE_SIMILARITY)
    a, b = np.nonzero(np.triu((cosines >= lowest) | (cosines >= lowest).T))
    return pd.DataFrame({"text1": texts[a], "text2": texts[b], "label": intents[a] == intents[b]})


def _clinc() -> pd.DataFrame:
    queries = corpora.table("clinc150/train")
    return _candidates(queries[queries["intent"] >= FIRST_HELD_OUT_INTENT])


# Each set's pairs, and the source of builtin-2's training pairs that must be left out for it.
Sets = dict[str, tuple[Callable[[], pd.DataFrame], str | None]]
REPORTED: Sets = {
    "ans": (corpora.ans, "ANS"),
    "pawsx": (lambda: corpora.pawsx("es"), "PAWS"),
    "parmex": (corpora.parmex, "PAR-MEX"),
    "arabic-benchmark": (corpora.arabic_benchmark, None),
    "banking77": (lambda: _candidates(corpora.table("banking77/train")), None),
}
# The priors and the way of choosing were set on these alone.
TUNING: Sets = {
    "stsb": (lambda: corpora.stsb("en"), None),
    "semantoneg": (lambda: corpora.table("semantoneg/pairs"), None),
    "clinc150": (_clinc, None),
    "multinli": (
        lambda: corpora.table("multinli/train").eval("label = label == 'entailment'"),
        None,
    ),
    "everyday": (everyday, None),
}


@dataclass(frozen=True)
class LabelledSet:
    features: Features
    truth: Truth
    folds: Integers
    start: Fit

    @classmethod
    def load(cls, name: str, *, judged: bool) -> "LabelledSet":
        read, source = (REPORTED | TUNING)[name]
        pairs = read()
        pairs = pairs.sample(min(len(pairs), MOST_PAIRS), random_state=0).reset_index(drop=True)
        truth = pairs["label"].to_numpy(bool)
        return cls(_features(pairs, judged), truth, folds_of(pairs), _start(source, judged))


def _features(pairs: pd.DataFrame, judged: bool) -> Features:
    key = digest_of_value([list(pairs["text1"]), list(pairs["text2"]), judged])
    if not (path := home("builders") / f"features-{key[:16]}.npz").exists():
        if judged:
            features = judged_features(pairs, builtin2.default_recipe())
        else:
            features = features_of(pairs, JudgedAlignment())
        path.with_suffix(".draft").write_bytes(features.to_bytes())
        path.with_suffix(".draft").rename(path)
    return Features.from_bytes(path.read_bytes())


def _start(without: str | None, judged: bool) -> Fit:
    folder = BUILT_IN[STARTING_MODEL]
    if without:
        folder = home("builders") / f"without-{without}-{'judged' if judged else 'fast'}"
        if not (folder / "model.json").exists():
            _rebuild(without, judged, folder)
    model = load_model(ModelFolder.read(folder, folder.name))
    assert isinstance(model.vote, Cascade)
    cascade = model.vote if judged else replace(model.vote, judged=None, summary_width=0)
    return Fit(cascade, model.threshold)


def _rebuild(without: str, judged: bool, folder: Path) -> None:
    model, pairs = load_built_in(STARTING_MODEL), training_pairs()
    whole = model.vote
    assert isinstance(whole, Cascade)
    kept = (pairs["source"] != without).to_numpy()
    pairs, features = pairs[kept], _features(pairs, judged)[kept]
    if judged:
        cascade = builtin2.fit_cascade(pairs, features, whole.summary_width)
    else:
        is_open = ~features.same & ~whole.ruled_out(features)
        cascade = Cascade(builtin2.calibrated(pairs[is_open], features[is_open], 0)[0], whole.rules)
    save_model(replace(model, vote=cascade), folder)
