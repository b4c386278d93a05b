"""What each range of doubt costs and saves, on the tuning pairs: python -m builders.doubt

The small network decides outside the range, and the large one inside it.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from builders.builtin3 import held_out_queries, same_pairs
from builders.decisions import decided
from builders.mined_sample import MinedSample
from paraspark.core.progress import Progress
from paraspark.model.opening import open_scorer
from paraspark.model.options import DEFAULT_MODEL, FAST, THOROUGH, ModelOptions
from paraspark.model.scorer import Scorer

WIDTHS = (0, 0.5, 0.75, 1, 1.25, 1.5, 2, np.inf)  # On each side of the cut, in log-odds.


def scorer_at(effort: str, *, mining: bool = False) -> Scorer:
    asked = ModelOptions(effort=effort, model=DEFAULT_MODEL)
    return open_scorer(asked, Progress(announces=False), mining=mining)


def by_width(pairs: pd.DataFrame, *, mining: bool) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The share that is read again, and decided otherwise than by the large network. Also the
    probabilities."""
    scorers = [scorer_at(effort, mining=mining) for effort in (FAST, THOROUGH)]
    small, large = (decided(pairs, own, "probability")["probability"].to_numpy() for own in scorers)
    cut, rows, every = scorers[0].threshold, [], []
    for width in WIDTHS:
        low, high = expit(logit(cut) + np.array([-width, width]))
        every.append(chances := np.where(asked := (small >= low) & (small <= high), large, small))
        differs = (chances >= cut) != (large >= cut)
        rows.append({"from": low, "to": high, "reread": asked.mean(), "differs": differs.mean()})
    return pd.DataFrame(rows), every


def main() -> None:
    pairs = same_pairs()
    (table, every), truth = by_width(pairs, mining=False), pairs["label"].to_numpy(bool)
    table["accuracy"] = [((chances >= 0.5) == truth).mean() for chances in every]
    table["AUC"] = [roc_auc_score(truth, chances) for chances in every]
    print(table.round(3).to_string())
    sample = MinedSample.of(held_out_queries(), mining := scorer_at(FAST, mining=True)).few_best()
    table, every = by_width(sample.candidates, mining=True)
    table[["deleted", "wrongly"]] = [sample.deletions(own >= mining.threshold) for own in every]
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
