"""Five folds that keep pairs with a text in common together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold

from paraspark.core.errors import UserError

FOLDS = 5
LINKED = "linked pairs"
FEWEST_OF_A_CLASS = 10
# Platt scaling splits a fold's training pairs five ways again.
FEWEST_IN_TRAINING = 5
# With a model to start from, a class may be this rare among so many labels.
FEWEST_TO_ADAPT, AMONG = 3, 40

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Folds:
    """`of_pair` numbers each pair's fold from 0. `grouping` says what was kept together."""

    of_pair: Integers
    grouping: str


def make_folds(first: Sequence[object], second: Sequence[object], *, seed: int) -> Folds:
    """`first` and `second` identify each pair's texts."""
    _, texts = np.unique([*first, *second], return_inverse=True)
    ends = texts[: len(first)], texts[len(first) :]
    links = coo_array((np.ones(len(first)), ends), shape=(texts.max() + 1,) * 2)
    groups, grouping = connected_components(links, directed=False)[1][ends[0]], LINKED
    sizes = np.bincount(groups)
    if sizes.max() > len(groups) / 2 or len(sizes) < FOLDS:
        groups, grouping = ends[0], "first text"
    if len(set(groups)) < FOLDS:
        raise UserError(
            f"Cross-validation needs pairs with at least {FOLDS} different first texts."
        )
    shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    of_pair = np.zeros(len(groups), dtype=np.int64)
    for fold, (_, held_out) in enumerate(GroupKFold(FOLDS).split(groups, groups=shuffled)):
        of_pair[held_out] = fold
    return Folds(of_pair, grouping)


def check_classes(
    truth: NDArray[np.bool_], folds: Integers | None = None, *, adapting: bool = False
) -> None:
    yes, no = int(truth.sum()), int((~truth).sum())
    if min(yes, no) < (FEWEST_TO_ADAPT if adapting and yes + no >= AMONG else FEWEST_OF_A_CLASS):
        or_else = f", or {FEWEST_TO_ADAPT} of each among {AMONG} or more" if adapting else ""
        problem = "has one class only" if bool(yes) != bool(no) else "has too few labelled rows"
        raise UserError(
            f"The input {problem}: {yes:,} paraphrases and {no:,} other pairs can be used. "
            f"Training needs at least {FEWEST_OF_A_CLASS} of each{or_else}."
        )
    for fold in range(FOLDS if folds is not None else 0):
        if np.bincount(truth[folds != fold], minlength=2).min() < (
            1 if adapting else FEWEST_IN_TRAINING
        ):
            raise UserError(
                "Nearly all pairs of one class share their texts, and so fall in one fold of the "
                "cross-validation. Add pairs of that class with other texts."
            )
