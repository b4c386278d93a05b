"""What a few labels buy, without Spark: python -m benchmarks.adapting [--judged] [SET…]

Each of five seeds holds out another fifth of a set, and labels pairs from the rest. --judged
first needs the judge's verdicts on builtin-2's training pairs, for the sets that are among them.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import matthews_corrcoef

from benchmarks.adapting_sets import REPORTED, TUNING, LabelledSet
from paraspark.fitting.cascades import GATE, fit_cascades
from paraspark.fitting.choosing import most_telling, shortlist
from paraspark.fitting.folds import FOLDS, Integers
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.validation import Fit
from paraspark.fitting.voters import fit_wide_vote
from paraspark.legacy.v2.cascade import Cascade

SIZES = (50, 200, 400, 1_000)
SUGGESTED = 200


def suggested(own: LabelledSet, pool: Integers, seed: int) -> Integers:
    by_chance, doubtful = shortlist(own.start.vote, own.features[pool], SUGGESTED, seed)
    best = most_telling(own.start.vote, own.features[pool[doubtful]], SUGGESTED - len(by_chance))
    return pool[np.r_[by_chance, doubtful[best]]]


def trained(own: LabelledSet, rows: Integers) -> Fit:
    start = own.start.vote
    assert isinstance(start, Cascade)
    fits = fit_cascades(
        [own.features[rows]],
        own.truth[rows],
        np.arange(len(rows)) % FOLDS,
        fitter=partial(fit_wide_vote, seed=0),
        goal=Goal(),
        gate=GATE,
        summary_width=start.summary_width,
        start=start,
    )
    return fits[-1]


def held_out_mcc(own: LabelledSet, seed: int) -> dict[str, float]:
    held_out = own.folds == seed
    pool = np.random.default_rng(seed).permutation(np.flatnonzero(~held_out))
    labelled = {f"{size:,}": pool[:size] for size in SIZES}
    labelled[f"{SUGGESTED} suggested"] = suggested(own, pool, seed)
    fits = {"start": own.start} | {name: trained(own, rows) for name, rows in labelled.items()}
    features, truth = own.features[held_out], own.truth[held_out]
    return {name: matthews_corrcoef(truth, fit.decide(features)[1]) for name, fit in fits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=REPORTED, help=", ".join(REPORTED | TUNING))
    parser.add_argument("--judged", action="store_true", help="at --effort balanced, not fast")
    options, rows = parser.parse_args(), {}
    for name in options.sets:
        own = LabelledSet.load(name, judged=options.judged)
        rows[name] = pd.DataFrame([held_out_mcc(own, seed) for seed in range(FOLDS)]).mean()
        print(f"{name}: {len(own.truth):,} pairs, {own.truth.mean():.0%} yes", flush=True)
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


if __name__ == "__main__":
    main()
