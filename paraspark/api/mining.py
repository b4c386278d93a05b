"""`mine`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Generic, Unpack

import pandas as pd

from paraspark.api.calls import (
    Frame,
    Location,
    RareOptions,
    engine_for,
    grouped,
    index_labels,
)
from paraspark.core.errors import UserError, listed
from paraspark.io.frames import (
    as_frame,
    as_table,
    beside,
    in_order,
    is_spark,
    only,
    without,
)
from paraspark.io.subsets import ADDED
from paraspark.model.options import WorkOptions
from paraspark.tasks.corpus import CorpusTable
from paraspark.tasks.mine.cuts import THRESHOLDS, cuts, label_metrics
from paraspark.tasks.mine.inputs import against_in, corpus_in
from paraspark.tasks.mine.job import Miner, opened
from paraspark.tasks.mine.keeping import read_ids
from paraspark.tasks.mine.options import MineOptions
from paraspark.tasks.mine.results import Mining

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Mined(Generic[Frame]):
    """The mine job's tables, its `run.json`'s `search`, and with `label=` its `metrics`.

    `kept` has the corpus's rows that stay, as they are. `removed` has the others, with
    `duplicate_of`, `duplicate_text` and `probability`.
    """

    pairs: Frame
    groups: Frame
    search: Mapping[str, Any]
    metrics: Mapping[str, Any]
    kept: Frame
    removed: Frame
    _at: "Callable[[float], Mined[Frame]] | None" = field(default=None, repr=False, compare=False)

    def rethreshold(self, threshold: float) -> "Mined[Frame]":
        """The results at another threshold, from the pairs that have been decided already.

        On a large corpus a new run can find more duplicates, most of all above 0.9.

        Args:
            threshold: From 0.1 to 1.

        Example:
            >>> mined = paraspark.mine(["Do you ship to Peru?", "Do you deliver to Peru?"])
            >>> len(mined.kept), len(mined.rethreshold(1).kept)
            (1, 2)
        """
        if not self._at:
            raise UserError(
                "rethreshold needs the result of mine itself, with a model and without a store, "
                "whose decisions stand."
            )
        if not (isinstance(threshold, Real) and THRESHOLDS[0] <= threshold <= 1):
            raise UserError(f"rethreshold takes a number from {THRESHOLDS[0]} to 1.")
        return self._at(threshold)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_at": None}


def mine(
    corpus: "DataFrame | pd.DataFrame | Iterable[str | None]",
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    against: "DataFrame | pd.DataFrame | Iterable[str | None] | None" = None,
    against_text: str | Sequence[str] | None = None,
    against_id: str | None = None,
    min_similarity: float | None = None,
    neighbours: int | None = None,
    search_recall: float | None = None,
    keep_by: str | None = None,
    keep: Location | Iterable[Any] | None = None,
    store: Location | None = None,
    night: str | None = None,
    within: str | Sequence[str] | None = None,
    passages: bool = False,
    explain: bool = False,
    label: str | None = None,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    mask: bool = False,
    cache: Location | None = None,
    effort: str | None = None,
    language: str | None = None,
    encoder: Location | None = None,
    precision: str | None = None,
    device: str | None = None,
    models: Location | None = None,
    seed: int | None = None,
    **options: Unpack[RareOptions],
) -> Mined[Any]:
    """Find the texts of a corpus that say the same thing, and choose one of each group to keep.

    Args:
        corpus: A DataFrame, or a list of texts.
        text: The columns that must all say the same. By default, all that have a usual name
            for text. "messages.prompt" is a chat without its answers.
        id: A column of unique ids. By default a row is known by its place, from 0.
        against: Match the corpus only to this second one.
        against_text, against_id: That one's columns.
        min_similarity: The lowest cosine of a candidate pair.
        neighbours: The most candidates that a text proposes.
        search_recall: The share of exact search's candidates to find.
        keep_by: Keep the row with the highest number or latest date in this column.
        keep: Ids that are never deleted, or the report's keep.csv. Without `id`, labels of the
            index.
        store: A folder with what earlier calls kept. The corpus is matched against it, and added.
        night: The corpus's name in the store. It replaces an earlier one of that name.
        within: Only rows that agree in these columns can match.
        passages: Match the sentences inside long texts.
        label: A column in which true duplicates agree, to measure the result against.
        model, threshold, effort and the rest: As for `score`.

    Returns:
        `kept` is the de-duplicated corpus, and `removed` the rest. `groups` has each row with its
        `representative`, and `pairs` the pairs that were decided.

    Example:
        >>> texts = ["Do you ship to Peru?", "Where is my card?", "Do you deliver to Peru?"]
        >>> paraspark.mine(texts).kept.text.tolist()
        ['Do you ship to Peru?', 'Where is my card?']
    """
    is_file = isinstance(keep, str | os.PathLike)
    named = locals() | {"against": None if against is None else "a DataFrame"}
    asked, work = grouped(
        "mine", named | {"keep": keep if is_file else None}, MineOptions, WorkOptions
    )
    frame = as_frame(corpus, "mine")
    frame = frame if is_spark(frame) else frame.copy(deep=False)  # Its owner may sort it later.
    second = None if against is None else as_frame(against, "against=")
    paths = asked.mining.store, asked.scoring.model, asked.mining.keep
    with (
        engine_for(frame, "mine", work, *paths, also=second) as engine,
        opened(asked, engine) as (asked, held),
    ):
        given, other = corpus_in(as_table(frame, engine), asked, held), None
        if second is not None:
            table = as_table(second, engine, "The other DataFrame")
            other = against_in(table, asked, given)
        if path := asked.mining.keep:
            ids = read_ids(engine.storage, path, asked.columns.id)
        else:
            ids = _ids_to_keep(() if keep is None else keep, index_labels(frame, given))  # type: ignore[arg-type]
        miner = Miner(given, other, asked, held, ids, seed=work.seed)
        labels = index_labels(second, other) if other else index_labels(frame, given)
        return _mined(frame, given, miner, miner.mine(), labels)


def _ids_to_keep(ids: Iterable[Any], labels: pd.Index | None) -> set[str]:
    """As the job knows them: as text, and without ids of their own by their places."""
    if labels is None:
        return {str(int(i) if isinstance(i, float) and i.is_integer() else i) for i in ids}
    wanted = list(ids)
    if unknown := [label for label in wanted if label not in labels]:
        raise UserError(f"keep= has labels that the index lacks: {listed(map(str, unknown), 5)}.")
    return set(map(str, labels.isin(wanted).nonzero()[0]))


def _mined(
    frame: Any,
    given: CorpusTable,
    miner: Miner[MineOptions],
    at: Callable[[float | None], Mining],
    labels: pd.Index | None,
    threshold: float | None = None,
) -> Mined[Any]:
    table, asked, mined = given.table, miner.asked, at(threshold)
    cut = miner.scorer.threshold if threshold is None else threshold
    metrics = label_metrics(cuts(mined.found, cut, asked), cut, asked) if asked.mining.label else {}
    pairs, groups, gone = table.engine.keep_only(mined.pairs, mined.groups, mined.removed)
    removed = only(frame, table, gone, ADDED)
    if labels is not None and not is_spark(frame):
        removed["duplicate_of"] = labels[removed["duplicate_of"].to_numpy()].to_numpy()
    is_fixed = cut is None or asked.mining.store
    return Mined(
        in_order(frame, table.engine, pairs, mined.pair_columns),
        beside(frame, table, groups, ["row", *mined.group_columns]),
        mined.search,
        metrics,
        without(frame, table, gone),
        removed,
        None if is_fixed else partial(_mined, frame, given, miner, at, labels),
    )
