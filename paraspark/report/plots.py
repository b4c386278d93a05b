"""Plots, as images inside the page."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paraspark.report.page import Figure

Series = Mapping[str, Sequence[float]]
STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser sets the text, in any script.
    "svg.hashsalt": "paraspark",
    "text.parse_math": False,  # Labels may hold users' file names.
}


@contextmanager
def _axes(image: io.BytesIO, x: str, y: str) -> Iterator[Any]:
    import matplotlib.figure  # Executors have none.

    with (
        matplotlib.rc_context(STYLE),
        warnings.catch_warnings(action="ignore"),
    ):  # Of missing glyphs.
        figure = matplotlib.figure.Figure(figsize=(5.6, 3.2), layout="constrained")
        axes = figure.add_subplot(xlabel=x, ylabel=y)
        yield axes
        if len(axes.get_legend_handles_labels()[0]) > 1:
            figure.legend(loc="outside upper center", ncols=3)
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})


def _figure(image: io.BytesIO, caption: str) -> Figure:
    return Figure(
        f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}", caption
    )


def bars(
    groups: Sequence[str], series: Series, caption: str, *, x: str = "", y: str = ""
) -> Figure:
    image = io.BytesIO()
    with _axes(image, x, y) as axes:
        width = 0.8 / max(len(series), 1)
        places = np.arange(len(groups))
        for number, (name, values) in enumerate(series.items()):
            drawn = axes.bar(places - 0.4 + width * (number + 0.5), values, width, label=name)
            if len(groups) * len(series) <= 16:
                labels = [f"{v:.2f}" if isinstance(v, float) else f"{v:,}" for v in values]
                axes.bar_label(drawn, labels, fontsize=7)
        axes.set_xticks(places, groups)
    return _figure(image, caption)


def histogram(
    counts: Mapping[str, ArrayLike], caption: str, *, x: str, y: str, start: float = 0
) -> Figure:
    """Counts in even bins from `start` to 1."""
    image = io.BytesIO()
    with _axes(image, x, y) as axes:
        for name, values in counts.items():
            edges = np.linspace(start, 1, np.size(values) + 1)
            axes.stairs(values, edges, fill=True, alpha=0.6, label=name)
    return _figure(image, caption)


def steps(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]], caption: str, *, x: str, y: str, mark: float
) -> Figure:
    """Counts or shares from 0 up, with a line at this run's `mark`."""
    image = io.BytesIO()
    with _axes(image, x, y) as axes:
        for name, (across, up) in series.items():
            axes.plot(across, up, marker=".", label=name)
        axes.axvline(mark, color="grey", linestyle=":", label="This run")
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
    return _figure(image, caption)


def lines(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]], caption: str, *, x: str, y: str = ""
) -> Figure:
    """Both axes run from 0 to 1."""
    image = io.BytesIO()
    with _axes(image, x, y) as axes:
        for name, (across, up) in series.items():
            axes.plot(across, up, marker=".", markersize=3, label=name)
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.grid(alpha=0.3)
    return _figure(image, caption)
