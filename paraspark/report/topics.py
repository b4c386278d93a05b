"""The sections of a report on topics."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import pandas as pd

from paraspark.core.errors import printable
from paraspark.report.page import Section
from paraspark.report.passages import Passage, passage

SHOWN_TOPICS = 200
PRINTED_TOPICS = 10
SHOWN_WEEKS = 26
ADVICE = "If a topic mixes several requests, run again with a higher --min-similarity, such as 0.3."


class Bar(NamedTuple):
    """`length` is from 0 to 1. `weeks` has each one's name, rows and height."""

    number: int
    title: Passage
    size: int
    share: str
    length: float
    tags: Sequence[str]
    examples: Sequence[Passage]
    weeks: Sequence[tuple[str, int, float]]


class Bars(NamedTuple):
    """A ranked bar chart, whose bars open into examples."""

    bars: Sequence[Bar]


def bars(topics: pd.DataFrame, rows: int, weeks: pd.DataFrame | None = None) -> Bars:
    """Of topics in order. Shares are of so many `rows`."""
    by_week = None if weeks is None or weeks.empty else _latest(weeks, topics["topic"])
    made = []
    for topic in topics.to_dict("records"):
        size, counts = (
            topic["size"],
            {} if by_week is None else by_week.loc[topic["topic"]].to_dict(),
        )
        highest = max([1, *counts.values()])
        made.append(
            Bar(
                topic["topic"],
                passage(topic["title"]),
                size,
                f"{size / rows:.1%}",
                size / topics["size"].max(),
                [tag for tag in (topic.get("within"), topic.get("trend")) if tag],
                [passage(text) for text in topic["examples"]],
                [(str(week), count, count / highest) for week, count in counts.items()],
            )
        )
    return Bars(made)


def _latest(weeks: pd.DataFrame, topics: pd.Series) -> pd.DataFrame:
    first, last = weeks["week"].min(), weeks["week"].max()
    count = min(SHOWN_WEEKS, (last - first).days // 7 + 1)
    shown = [last - timedelta(weeks=back) for back in reversed(range(count))]
    wanted = pd.MultiIndex.from_product([topics, shown])
    return weeks.set_index(["topic", "week"])["size"].reindex(wanted, fill_value=0).unstack()


def summary(
    largest: pd.DataFrame, sizes: pd.Series, rows: int, metrics: Mapping[str, Any]
) -> list[str]:
    lines = [f"{sizes.sum():,} of {rows:,} rows are in {len(sizes):,} topic(s)."]
    if len(sizes) > PRINTED_TOPICS:
        lines[0] += f" The ten largest have {sizes[:PRINTED_TOPICS].sum() / rows:.0%} of all rows."
    if "trend" in largest:
        new, growing = ((largest["trend"] == trend).sum() for trend in ("new", "growing"))
        lines.append(f"Of the {len(largest):,} largest topics, new: {new:,}; growing: {growing:,}.")
    if metrics.get("precision") is not None and metrics["recall"] is not None:
        lines.append(
            f"Of the pairs of rows that share a topic, {metrics['precision']:.0%} share a label. "
            f"Of those that share a label, {metrics['recall']:.0%} share a topic "
            f"(F1 {metrics['f1']:.2f})."
        )
    return lines


def as_text(lines: Sequence[str], largest: pd.DataFrame) -> str:
    """For the terminal."""
    top = largest[:PRINTED_TOPICS]
    titles = (printable(" ".join(title.split())[:100]) for title in top["title"])
    return "\n".join([*lines, *map("{:>8,}  {}".format, top["size"], titles), ADVICE])


def sections(
    lines: Sequence[str], largest: pd.DataFrame, rows: int, weeks: pd.DataFrame | None
) -> list[Section]:
    about = f"Click a topic to see examples. Its size counts every row, copies too. {ADVICE}"
    if len(largest) == SHOWN_TOPICS:
        about += f" These are the {SHOWN_TOPICS} largest; the table topics/ has all of them."
    if weeks is not None and len(weeks):
        about += (
            f" The small columns are its rows in each of the last weeks, up to that of "
            f"{weeks['week'].max()}. A new topic has rows only in the later half of the period. A "
            "growing one has had a clearly larger share of the rows in the last weeks than overall."
        )
    ranked = [Section("What is asked most", [about, bars(largest, rows, weeks)])]
    return [Section("Summary", lines), *(ranked if len(largest) else [])]
