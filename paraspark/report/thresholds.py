"""The section on what `mine` would delete at other thresholds."""

from collections.abc import Sequence
from typing import Any

from paraspark.options.jobs import MineOptions
from paraspark.report import plots
from paraspark.report.page import Figure, Listing, Section
from paraspark.search.deletions import Cut, Deletions


def thresholds_section(cuts: Sequence[Cut], threshold: float | None, asked: MineOptions) -> Section:
    """Without a model's `threshold`, the cuts are on similarity."""
    option = "--min-similarity" if threshold is None else "--threshold"
    own = asked.lowest_similarity if threshold is None else threshold
    steps = [cut.own["cut"] for cut in cuts]
    deleted = {"Rows deleted": (steps, [cut.own["deleted"] for cut in cuts])}
    blocks: list[str | Listing | Figure] = [
        "An estimate from this run's pairs. A run with another cut may search for others too, "
        "so run again with the one that you choose.",
        plots.steps(deleted, f"Rows deleted against {option}", x=option, y="Rows", mark=own),
    ]
    headers = [option, "Rows deleted"]
    rows: list[list[Any]] = [[cut.own["cut"], cut.own["deleted"]] for cut in cuts]
    if label := asked.mining.label:
        shares = {
            "Model" if threshold is not None else "Cosine": (
                steps,
                [_share(cut.own) for cut in cuts],
            )
        }
        headers.append(f"With another {label}")
        for row, cut in zip(rows, cuts, strict=True):
            row.append(_crossing(cut.own))
            row += (
                [cut.cosine["cut"], cut.cosine["deleted"], _crossing(cut.cosine)]
                if cut.cosine
                else []
            )
        if threshold is not None:
            shares["A cosine cut that deletes as many"] = (
                steps,
                [_share(cut.cosine) for cut in cuts],
            )
            headers += ["Plain cosine cut", "Its rows deleted", f"With another {label}"]
        caption = f"Deletions whose representative has another {label}"
        blocks.append(plots.steps(shares, caption, x=option, y="Per cent", mark=own))
    for row in rows:
        row[0] = f"{row[0]:.4g}" + " (this run)" * (row[0] == own)
    return Section(f"Rows deleted against {option}", [*blocks, Listing(headers, rows)])


def _share(deletions: Deletions | None) -> float:
    share = deletions and deletions["crossing_share"]
    return 100 * share if isinstance(share, float) else float("nan")


def _crossing(deletions: Deletions) -> str:
    share = deletions["crossing_share"]
    return "–" if share is None else f"{deletions['crossing']:,} ({share:.1%})"
