"""`match`, `topics` and `leaks`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Unpack

import pandas as pd

from paraspark.api.calls import (
    Frame,
    Location,
    RareOptions,
    Texts,
    engine_for,
    grouped,
    index_labels,
)
from paraspark.io.frames import (
    as_frame,
    as_table,
    beside,
    header_of,
    in_order,
    is_spark,
    only,
    with_columns,
    without,
)
from paraspark.model.options import WorkOptions
from paraspark.tasks.corpus import others_in, questions_in
from paraspark.tasks.leaks import job as leaking
from paraspark.tasks.match import job as matching
from paraspark.tasks.options import TopicsOptions, TwoCorporaOptions
from paraspark.tasks.topics.job import ROW_COLUMNS, WEEKS, find_topics

if TYPE_CHECKING:
    pass

OTHER = "The other DataFrame"


@dataclass(frozen=True)
class Topics(Generic[Frame]):
    """The topics job's tables, and with `label=` its `metrics`. `weeks` needs `date=`."""

    topics: Frame
    rows: Frame
    weeks: Frame | None
    metrics: Mapping[str, Any]


@dataclass(frozen=True)
class Leaks(Generic[Frame]):
    """`leaks` has the test rows that leak, with the job's columns. `kept` has the others, as they
    are. With `label=` there are `metrics`."""

    leaks: Frame
    kept: Frame
    metrics: Mapping[str, Any]


def match(
    questions: Texts,
    *,
    against: Texts,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    against_text: str | Sequence[str] | None = None,
    against_id: str | None = None,
    within: str | Sequence[str] | None = None,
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
) -> Any:
    """Find the entry of a list, such as an FAQ, that each question asks for.

    Args:
        questions: A DataFrame, or a list of texts.
        against: The list of entries.
        text, against_text: Their columns. By default, those with a usual name, less the answers.
        id: A column of the questions' unique ids.
        against_id: The entries' ids, or else the labels of the index. Rows with one id are
            examples of one entry.
        within: A question matches only the entries that agree with it in these columns.
        label: The column with each question's right entry. pandas' `attrs["metrics"]` then has
            how many matches are right.
        threshold: The probability from which the best entry is a match. By default, 0.5.
        model, cache and the rest: As for `score`.

    Returns:
        The same rows with `is_match`, `match_id`, `match_probability`, `runner_up_id`,
        `runner_up_probability`, `status`, and the entry's columns as `match_<name>`.

    Example:
        >>> faq = ["How do I reset my password?", "Where is my parcel?", "Can I pay by card?"]
        >>> paraspark.match(["My package has not come."], against=faq).match_text[0]
        'Where is my parcel?'
    """
    asked, work = grouped(
        "match", locals() | {"against": "a DataFrame"}, TwoCorporaOptions, WorkOptions
    )
    frame, second = as_frame(questions, "match"), as_frame(against, "against=")
    has_label = is_spark(second) or header_of(second).find([label or ""])
    labelled = (
        second if has_label or not label or against_id else second.assign(**{label: second.index})
    )
    with engine_for(frame, "match", work, asked.scoring.model, also=second) as engine:
        given = questions_in(as_table(frame, engine), asked)
        entries = others_in(as_table(labelled, engine, OTHER), asked, answers=False)
        labels = index_labels(second, entries)
        found = matching.find_matches(given, entries, asked, work.seed, ids=labels)
        titles = matching.entry_titles(entries.table, entries.ids)
        titles = {c: title for c, title in titles.items() if int(c[1:]) <= len(second.columns)}
        if is_spark(frame) or is_spark(second):
            rows, more = found.beside(entries, titles)
            (rows,) = engine.keep_only(rows)
            names = {name: name for name in matching.COLUMNS} | more
            if is_spark(frame):
                return beside(frame, given.table, rows, names)
            results = in_order(frame, engine, rows, list(names)).rename(columns=names)
        else:  # The list's own values, in their own types.
            results = found.rows.reindex(columns=matching.COLUMNS)
            ids = labels if labels is not None else second.iloc[:, int(entries.ids[1:]) - 1]
            for name in ("match", "runner_up"):
                results[f"{name}_id"] = _at(ids, found.rows[name])
            for column, title in titles.items():
                results[title] = _at(second.iloc[:, int(column[1:]) - 1], found.rows["match"])
    matches = with_columns(frame, results)
    matches.attrs |= {"metrics": found.metrics} if found.metrics else {}
    return matches


def _at(values: pd.Series | pd.Index, places: pd.Series) -> Any:
    """Null where a place is. A float could not hold a long id."""
    own = pd.Series(values.to_flat_index() if isinstance(values, pd.Index) else values)
    if places.hasnans and own.dtype.kind in "iub":
        own = own.convert_dtypes()
    return own.array.take(places.fillna(-1).to_numpy(int), allow_fill=True)


def topics(
    corpus: Texts,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    date: str | None = None,
    min_similarity: float | None = None,
    within: str | Sequence[str] | None = None,
    label: str | None = None,
    model: Location | None = None,
    no_classifier: bool = False,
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
) -> Topics[Any]:
    """Rank what people ask most.

    Args:
        corpus: A DataFrame, or a list of texts.
        text: Their columns. By default, those with a usual name, less the answers.
        id: A column of unique ids.
        date: A column of dates, to count each topic by week and tell which are new or growing.
        min_similarity: How alike a topic's texts must be. Higher gives narrower topics.
        within: Only rows that agree in these columns share a topic.
        label: A column with each row's true topic, to measure the result against.
        model, cache and the rest: As for `score`.

    Returns:
        `topics` has each `topic`, from 0 for the largest, with its `size`, `title` and `examples`.
        `rows` has the same rows as the corpus, each with its `topic` or null.

    Example:
        >>> texts = ["Where is my parcel?", "Can I pay by card?", "My parcel has not arrived."]
        >>> paraspark.topics(texts).topics["size"].tolist()
        [2]
    """
    asked, work = grouped("topics", locals(), TopicsOptions, WorkOptions)
    frame = as_frame(corpus, "topics")
    with engine_for(frame, "topics", work, asked.scoring.model) as engine:
        given = questions_in(as_table(frame, engine), asked)
        found = find_topics(given, asked, work.seed)
        ranked, rows = engine.keep_only(found.topics, found.rows)
        placed, weeks = beside(frame, given.table, rows, list(ROW_COLUMNS)), found.weeks
        if is_spark(frame):
            weeks = None if weeks is None else engine.upload(weeks, WEEKS)
            return Topics(ranked.orderBy("topic"), placed, weeks, found.metrics)
        ranked = engine.collect(ranked).sort_values("topic", ignore_index=True)
        ranked["examples"] = ranked["examples"].map(list)
        return Topics(ranked, placed.astype({"topic": "Int64"}), weeks, found.metrics)


def leaks(
    test: Texts,
    *,
    against: Texts,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    against_text: str | Sequence[str] | None = None,
    against_id: str | None = None,
    within: str | Sequence[str] | None = None,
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
) -> Leaks[Any]:
    """Find the rows of a test set that are in the training data, in any form.

    Args:
        test: A DataFrame, or a list of texts.
        against: The training data. Its texts may be documents of any length.
        text, against_text: Their columns. By default, those with a usual name, less the test
            set's answers.
        id, against_id: Their ids, or else the labels of the index.
        within: Only rows that agree in these columns can match.
        label: A column in which a leak should agree with its source.
        threshold: The probability from which a rewording is a leak.
        model, cache and the rest: As for `score`.

    Returns:
        `leaks` has the rows that leak, with `leak_kind`, `source_id`, `source_text` and
        `probability`. `kept` is the test set without them.

    Example:
        >>> test = ["Who wrote Don Quixote?", "How tall is Everest?"]
        >>> training = ["Answer briefly: who wrote Don Quixote?"]
        >>> paraspark.leaks(test, against=training).kept.text.tolist()
        ['How tall is Everest?']
    """
    asked, work = grouped(
        "leaks", locals() | {"against": "a DataFrame"}, TwoCorporaOptions, WorkOptions
    )
    frame, second = as_frame(test, "leaks"), as_frame(against, "against=")
    with engine_for(frame, "leaks", work, asked.scoring.model, also=second) as engine:
        given = questions_in(as_table(frame, engine), asked, leaking.MOST_TEST_ROWS)
        other = others_in(as_table(second, engine, OTHER), asked, answers=True)
        found = leaking.find_leaks(given, other, asked, work.seed)
        (rows,) = engine.keep_only(
            engine.join(found.rows, engine.select(found.leaks, "row"), "row")
        )
        leaked = only(frame, given.table, rows, leaking.COLUMNS[:-1])
        if (labels := index_labels(second, other)) is not None and not is_spark(frame):
            leaked["source_id"] = _at(labels, leaked["source_id"])
        return Leaks(leaked, without(frame, given.table, rows), found.metrics)
