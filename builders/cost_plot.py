"""Draws docs/cost.png from the first table of docs/speed.md: python -m builders.cost_plot"""

import io
import re
from pathlib import Path

import matplotlib as mpl
import matplotlib.figure
import pandas as pd

from paraspark.report.plots import STYLE

DOCS = Path(__file__).parent.parent / "docs"
COST = "Core-hours a million pairs"
ACCURACIES = "Right on everyday pairs", "Right on six public sets"


def first_table(page: Path) -> pd.DataFrame:
    """Indexed by its first column, without Markdown's marks."""
    lines = re.findall(r"(?:^\|.*\n)+", page.read_text(), flags=re.MULTILINE)[0]
    plain = re.sub(r" *\| *", "|", re.sub(r"[`*%]", "", lines))
    return pd.read_csv(io.StringIO(plain), sep="|", skiprows=[1], index_col=1)


def main() -> None:
    ways = first_table(DOCS / "speed.md")
    ours, peers = ways[ways.index.str.startswith("--")], ways[~ways.index.str.startswith("--")]
    with mpl.rc_context(STYLE):
        figure = matplotlib.figure.Figure(figsize=(8, 3.4), layout="constrained")
        for axes, column in zip(figure.subplots(1, 2), ACCURACIES, strict=True):
            axes.plot(ours[COST], ours[column], "o-", label="paraspark")
            axes.plot(peers[COST], peers[column], "s", label="sentence-transformers, SemHash")
            for name, way in ways.iterrows():
                side = -1 if name in ours.index[:-1] else 1  # Away from the line.
                is_above = name == "--effort balanced"  # Its neighbours are close.
                axes.annotate(
                    str(name).removeprefix("--effort ").removeprefix("--"),
                    (way[COST], way[column]),
                    xytext=(0, 10) if is_above else (7 * side, 0),
                    textcoords="offset points",
                    ha="center" if is_above else "left" if side > 0 else "right",
                    va="center",
                )
            axes.set(xscale="log", xlabel=COST, ylabel=f"{column}, %")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.margins(0.8, 0.12)
            axes.grid(alpha=0.3)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
        figure.savefig(DOCS / "cost.png", dpi=110)


if __name__ == "__main__":
    main()
