"""What labels buy: python -m benchmarks.labels [reported|tuning|whole]…

Each seed holds out a fifth of a set, and labels pairs from the rest. The figures are the MCC on
what was held out, as the mean of five seeds. "200 doubted" labels the pairs that the model doubts
most, with a fifth at random, in the place of `suggest`'s random ones.
"""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from builders import corpora
from builders.builtin3 import held_out_queries, tuning_pairs
from builders.decisions import described
from builders.mined_sample import MinedSample
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage
from paraspark.model.format4.scorer import NetworkScorer
from paraspark.model.text.normalise import fold
from paraspark.tasks.train.assessment import Contender, measured, out_of_fold
from paraspark.tasks.train.correction import Corrector, Examples, Fit
from paraspark.tasks.train.examining import examined
from paraspark.tasks.train.folds import FOLDS, make_folds
from paraspark.tasks.train.options import TrainingOptions
from paraspark.tasks.train.start import opened_start, weights_of
from paraspark.tasks.train.thresholds import Goal
from paraspark.tasks.train.training import examples_of

MOST_PAIRS, LABELS = 2_000, 200

with opened_start(TrainingOptions(), Progress(announces=False), Storage()) as start:
    SCORER: NetworkScorer = start.scorer


def _candidates(queries: pd.DataFrame) -> pd.DataFrame:
    """mine's candidates from a cosine of 0.8, with the same intent as yes."""
    sample = MinedSample.of(queries, SCORER)
    first, second = (sample.intents[sample.candidates[end]] for end in ("first", "second"))
    return sample.candidates.assign(label=first == second)


def _entailed(name: str) -> pd.DataFrame:
    return corpora.table(name, quoted=False).eval("label = label == 'entailment'")


Sets = dict[str, Callable[[], pd.DataFrame]]
# The networks were trained on the first three, so labels can add less there than on new data.
REPORTED: Sets = {
    "Arabic News Stance": corpora.ans,
    "PAWS-X Spanish": lambda: corpora.pawsx("es"),
    "PAR-MEX": corpora.parmex,
    "Arabic benchmark": corpora.arabic_benchmark,
    "BANKING77": lambda: _candidates(corpora.table("banking77/train")),
    "ArBanking77": lambda: _candidates(corpora.table("arbanking77/train")),
    "InferES": lambda: _entailed("inferes/train").sample(1_000, random_state=0),
    "ConjNLI": lambda: _entailed("conjnli/dev"),
}
# The priors, and the rule for leaving a model as it is, were set on these alone.
TUNING: Sets = {
    "CLINC150": lambda: _candidates(held_out_queries()),
    "MultiNLI": lambda: _entailed("multinli/train").sample(1_000, random_state=0),
    "graded, strictly": lambda: tuning_pairs("graded").eval("label = rating >= 4"),
    "graded, loosely": lambda: tuning_pairs("graded").eval("label = rating >= 3"),
    "everyday": lambda: tuning_pairs("everyday").eval("label = relation == 'same'"),
}


def examples(pairs: pd.DataFrame, most: int | None = MOST_PAIRS) -> Examples:
    pairs = pairs.sample(min(len(pairs), most or len(pairs)), random_state=0, ignore_index=True)
    seen = examined(SCORER, described(pairs, SCORER).assign(row=pairs.index))
    folds = make_folds(*(list(pairs[side].map(fold)) for side in ("text1", "text2")), seed=0)
    return examples_of(seen, pairs["label"].to_numpy(bool), folds.of_pair)


def corrector(pairs: Examples) -> Corrector:
    return Corrector(pairs, weights_of(SCORER, "same"), SCORER.cut, Goal())


def gains(pairs: Examples, seed: int) -> dict[str, float]:
    whole, random = corrector(pairs), np.random.default_rng(seed)
    held_out, pool = (
        pairs[pairs.folds == seed],
        random.permutation(np.flatnonzero(pairs.folds != seed)),
    )
    by_chance, rest = np.split(pool, [LABELS // 5])
    doubt = np.abs(pairs[rest].decide(whole.start, whole.unchanged)[0] - SCORER.cut)

    def mcc(fit: Fit) -> float:
        return measured(Contender(0, *held_out.decide(whole.start, fit)), held_out.truth)["mcc"]

    def trained(rows: np.ndarray) -> float:
        labelled = pairs[rows]
        own = replace(labelled, folds=random.permutation(len(rows)) % FOLDS)
        return mcc(corrector(own).fit())

    figures = {"none": mcc(whole.unchanged)} | {
        str(n): trained(pool[:n]) for n in (50, LABELS, 1_000)
    }
    return figures | {"200 doubted": trained(np.r_[by_chance, rest[np.argsort(doubt)]][:LABELS])}


def compare(sets: Sets) -> None:
    rows = {}
    for name, read in sets.items():
        pairs = examples(read())
        rows[name] = pd.DataFrame([gains(pairs, seed) for seed in range(FOLDS)]).mean()
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


def whole() -> None:
    """Cross-validation on all of a set's labels, as `train` reports it."""
    for name in ("Arabic benchmark", "Arabic News Stance", "PAR-MEX"):
        own = corrector(pairs := examples(REPORTED[name](), None))
        fits = [own.fit(without) for without in (*range(FOLDS), None)]
        before = Contender(0, *pairs.decide(own.start, own.unchanged))
        models = {"builtin-3": before, "trained": out_of_fold(pairs, own.start, fits)}
        figures = {way: measured(model, pairs.truth) for way, model in models.items()}
        if name == "PAR-MEX":
            unseen = examples(corpora.parmex("val"))
            for way, fit in (("builtin-3", own.unchanged), ("trained", fits[-1])):
                model = Contender(0, *unseen.decide(own.start, fit))
                figures[f"{way}, on parmex-val"] = measured(model, unseen.truth)
        print(name, pd.DataFrame(figures).T[["f1", "mcc", "auc"]].round(3), sep="\n", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("reported", "whole"):
        whole() if part == "whole" else compare({"reported": REPORTED, "tuning": TUNING}[part])
