"""What a job works with, and what it hands over to be published."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from paraspark.core.errors import UserError
from paraspark.engine.base import Engine
from paraspark.io.inputs import Input
from paraspark.io.table import Table
from paraspark.io.writer import Writer
from paraspark.model.text.status import OK
from paraspark.report.page import Section, why_unscored

RowCounts = TypedDict(
    "RowCounts", {"in": int, "rejected": int, "out": int, "status": dict[str, int]}
)


# What `run.json` says about a run besides its settings, with `RowCounts` as "rows".
Facts = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """What a job puts in `writer.folder` is published in `output`, in the place of the
    `earlier` run that has this `run.json`."""

    engine: Engine
    input: Input
    second_input: Input | None
    writer: Writer
    output: str
    earlier: Mapping[str, Any] | None


@dataclass(frozen=True)
class Outcome:
    """What a job hands over, besides the tables that it wrote."""

    title: str
    facts: Facts
    sections: Sequence[Section]
    metrics: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""


def count_rows(
    table: Table, statuses: Mapping[str, int], max_unscored: float, what: str = "rows"
) -> RowCounts:
    """Fails if too many have no score."""
    counts: RowCounts = {
        "in": table.count,
        "rejected": table.rejected,
        "out": sum(statuses.values()),
        "status": dict(sorted(statuses.items())),
    }
    total = counts["out"] + table.rejected
    if (unscored := total - statuses.get(OK, 0)) > max_unscored * total:
        raise UserError(
            f"{unscored:,} of {total:,} {what} got no score ({why_unscored(counts)}), more than "
            f"--max-unscored {max_unscored:g} allows. Nothing was published."
        )
    return counts
