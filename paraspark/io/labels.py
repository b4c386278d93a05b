"""A table's labels, which are null where a row has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from paraspark.core.errors import UserError, listed, quoted
from paraspark.core.progress import note
from paraspark.io.options import LabelOptions, RaterOptions, RatingOptions
from paraspark.io.table import Table
from paraspark.io.values import Derived, derived_rows, numbers_in
from paraspark.model.text.normalise import fold

# "parahrase" is the Arabic benchmark's own spelling.
USUAL_LABELS = ("label", "paraphrase", "parahrase", "is_paraphrase", "is_duplicate", "etiqueta")
USUAL_SIMILAR = ("similar", "similarity")
YES = {"1", "true", "yes", "p", "sí", "si", "verdadero", "نعم"}
NO = {"0", "false", "no", "np", "falso", "لا"}
MAX_LABEL_VALUES = 200


@dataclass(frozen=True)
class Labels:
    """`targets` maps `paraphrase`, `similarity-majority` and `similarity-threshold` to booleans."""

    targets: dict[str, Derived]
    rating: Derived | None = None


def read_labels(
    table: Table, options: LabelOptions, warn: Callable[[str], None], *, texts: Sequence[str] = ()
) -> Labels:
    """Check every label that the input allows and the job takes."""
    if options.no_labels:
        return Labels({})
    targets = {"paraphrase": _paraphrase(table, options, warn, texts)}
    rating = None
    if isinstance(options, RaterOptions):
        targets["similarity-majority"] = _majority(table, options)
    if isinstance(options, RatingOptions) and options.rating:
        rating = numbers_in(table, options.rating, option="--rating")
    if isinstance(options, RaterOptions) and options.scale:
        if rating is None:
            raise UserError("--scale needs --rating, the column that it describes.")
        low, high = options.scale
        (columns, ratings), middle = rating, (low + high) / 2
        outside = Derived(
            columns, lambda batch: ~ratings(batch).astype(float).fillna(low).between(low, high)
        )
        rows = derived_rows(table, {"off": outside}, {"off": "boolean"})
        if off := table.engine.tally(rows, "off").get(True):
            warn(f"{off:,} rating(s) lie off the scale {low:g} to {high:g}; they count as given.")
        targets["similarity-threshold"] = Derived(
            columns, lambda batch: ratings(batch).astype("Float64") >= middle
        )
    return Labels({name: truth for name, truth in targets.items() if truth is not None}, rating)


def _usual_label(table: Table, texts: Sequence[str]) -> str | None:
    """Not a text column called "paraphrase", nor the decision in an earlier run's output."""
    scored_before = table.find(["probability"]) and table.find(["status"])
    names = (name for name in USUAL_LABELS if not (scored_before and name == "is_paraphrase"))
    return next((c for name in names if (c := table.find([name])) and c not in texts), None)


def _paraphrase(
    table: Table, options: LabelOptions, warn: Callable[[str], None], texts: Sequence[str]
) -> Derived | None:
    named = options.label and table.column(options.label, option="--label")
    column = named or _usual_label(table, texts)
    if column is None:
        if options.positive:
            raise table.missing("no label column for --positive", "Name it with --label.")
        return None
    name = quoted(table.names[column])
    note(f"The paraphrase label is {name}.")
    if options.positive is None:
        advice = "Say which value means paraphrase with --positive, or use --no-labels."
        return _yes_or_no(table, column, advice)
    values = _values(table, column)
    yes = [raw for raw, value in values.items() if value == _plain(options.positive)]
    no = [raw for raw in values if raw not in yes]
    several = len({values[raw] for raw in no}) > 1
    if several and not yes:
        positive = quoted(options.positive)
        raise UserError(f"--positive {positive} is never in {name}, which holds: {listed(values)}.")
    if several or (no and not yes):
        warn(f"In {name}, each of these counts as no paraphrase: {listed(no)}.")
    return _boolean(column, yes, no)


def _majority(table: Table, options: RaterOptions) -> Derived | None:
    advice = "Similarity is 1/0, true/false, yes/no or s/ns."
    if options.votes:
        columns = [table.column(n.strip(), option="--votes") for n in options.votes.split(",")]
        votes = [_yes_or_no(table, column, advice, "s", "ns") for column in columns]

        def by_majority(batch: pd.DataFrame) -> pd.Series:
            cast = pd.concat([vote.read(batch).astype("Float64") for vote in votes], axis=1)
            return cast.mean(axis=1).astype("Float64") > 0.5

        return Derived(tuple(columns), by_majority)
    if options.similar:
        column = table.column(options.similar, option="--similar")
        return _yes_or_no(table, column, advice, "s", "ns")
    usual = table.find(USUAL_SIMILAR)
    if usual is None:
        return None
    # A column of that name may as well hold scores, or one of the texts.
    filled = table.engine.map(table.texts(usual), pd.DataFrame.dropna, {usual: "string"})
    seen = list(map(_plain, table.engine.collect(filled, MAX_LABEL_VALUES)[usual]))
    verdicts = sum(value in {*YES, *NO, "s", "ns", ""} for value in seen)
    is_verdict = verdicts > len(seen) / 2 and not any("." in value for value in seen)
    return _yes_or_no(table, usual, advice, "s", "ns") if is_verdict else None


def _plain(value: str) -> str:
    """One spelling for "P " and "p", or for "1", "1.0" and "1,0"."""
    value = fold(value)
    try:
        return f"{float(value.replace(',', '.')):.15g}"
    except ValueError:
        return value


def _values(table: Table, column: str) -> dict[str, str]:
    """The column's labels as written, each with its plain spelling."""
    engine = table.engine
    distinct = engine.collect(engine.group(table.texts(column), column), MAX_LABEL_VALUES + 1)[
        column
    ]
    if len(distinct) > MAX_LABEL_VALUES:
        raise UserError(
            f"{quoted(table.names[column])} has over {MAX_LABEL_VALUES} different values, so it "
            "is no label. Name another column, or use --no-labels."
        )
    values = {raw: _plain(raw) for raw in sorted(raw for raw in distinct if raw)}
    return {raw: value for raw, value in values.items() if value not in ("", "nan")}


def _yes_or_no(table: Table, column: str, advice: str, yes: str = "1", no: str = "0") -> Derived:
    values = _values(table, column)
    positive = [raw for raw, value in values.items() if value in {*YES, yes}]
    negative = [raw for raw, value in values.items() if value in {*NO, no}]
    if unknown := [raw for raw in values if raw not in (*positive, *negative)]:
        raise UserError(
            f"Column {quoted(table.names[column])} of {table.source} has the unknown label "
            f"{quoted(unknown[0])} (it holds: {listed(values, 8)}). {advice}"
        )
    return _boolean(column, positive, negative)


def _boolean(column: str, yes: list[str], no: list[str]) -> Derived:
    return Derived.of(column, (dict.fromkeys(yes, True) | dict.fromkeys(no, False)).get)
