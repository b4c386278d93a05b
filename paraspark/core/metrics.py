"""A confusion matrix and what follows from it."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class Confusion:
    """A metric whose denominator is zero is 0, as in scikit-learn."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, counts: Iterable[tuple[bool | None, bool | None, int]]) -> "Confusion":
        """From (truth, decision, count). Rows without a label or a decision are left out."""
        cells = {(True, True): 0, (False, True): 0, (True, False): 0, (False, False): 0}
        for truth, decision, count in counts:
            if truth is not None and decision is not None:
                cells[bool(truth), bool(decision)] += count
        return cls(*cells.values())

    @property
    def total(self) -> int:
        return self.tp + self.fp + self.fn + self.tn

    def metrics(self) -> dict[str, float]:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return asdict(self) | {
            "precision": _share(tp, tp + fp),
            "recall": _share(tp, tp + fn),
            "f1": _share(2 * tp, 2 * tp + fp + fn),
            "mcc": _share(tp * tn - fp * fn, spread),
            "always_yes_f1": _share(2 * (tp + fn), tp + fn + self.total),
        }
