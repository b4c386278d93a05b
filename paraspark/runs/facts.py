"""What `run.json` says about a run, besides its settings."""

from collections.abc import Mapping
from typing import Any, TypedDict

from paraspark.errors import UserError
from paraspark.model.text.status import OK
from paraspark.pipelines.describing import TextCounts
from paraspark.pipelines.mining.matching import SearchSummary
from paraspark.pipelines.mining.review import MinedCounts
from paraspark.store.folder import StoreCounts
from paraspark.tables.table import Table

RowCounts = TypedDict(
    "RowCounts", {"in": int, "rejected": int, "out": int, "status": dict[str, int]}
)


class Clustering(TypedDict):
    """`sse` is the sum of squared errors."""

    embedding: str
    weighting: str
    sentences: int
    k: int
    sse: float


class Facts(TypedDict, total=False):
    models: dict[str, Any]
    rows: RowCounts
    texts: TextCounts
    against: RowCounts
    search: SearchSummary
    mined: MinedCounts
    store: StoreCounts
    settings: dict[str, Any]
    clusterings: list[Clustering]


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


def why_unscored(counts: RowCounts) -> str:
    statuses = sorted((counts["status"] | {"rejected": counts["rejected"]}).items())
    return ", ".join(f"{count:,} {status}" for status, count in statuses if count and status != OK)
