"""The last step of a run: `run.json`, the report and the metrics."""

import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

import pyspark

from paraspark import __version__
from paraspark.progress import Progress, log, note
from paraspark.report.page import Section, render
from paraspark.runs.facts import Facts, why_unscored
from paraspark.runtime.output import OutputFolder, to_json
from paraspark.runtime.storage import Storage, shown

FORMAT_VERSION = 1
PACKAGES = (
    "numpy",
    "pandas",
    "scikit-learn",
    "gensim",
    "ctranslate2",
    "onnxruntime",
    "tokenizers",
)


@dataclass(frozen=True)
class Outcome:
    """What a job hands over to be published, besides the tables that it wrote."""

    title: str
    facts: Facts
    sections: Sequence[Section]
    metrics: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""


def publish(
    outcome: Outcome,
    heading: Mapping[str, Any],
    progress: Progress,
    output: OutputFolder,
    storage: Storage,
) -> None:
    """`heading` is what `run.json` says of the job and its settings."""
    if (rows := outcome.facts["rows"])["in"] != rows["out"]:
        raise RuntimeError(
            f"{rows['in']:,} rows were read but {rows['out']:,} written, so nothing was "
            "published. Do all nodes see the same --output?"
        )
    if reasons := why_unscored(rows):
        note(f"Without a score: {reasons}")
    record = {
        "format_version": FORMAT_VERSION,
        "paraspark": __version__,
        **heading,
        "versions": _versions(),
        "texts": {},
        **outcome.facts,
        "warnings": progress.warnings,
        "seconds": progress.seconds,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    page = render(outcome.title, outcome.sections, record)
    storage.write_text(f"{output.draft}/report.html", page)
    if outcome.metrics:
        storage.write_text(f"{output.draft}/metrics.json", to_json(outcome.metrics))
    output.publish(record)
    if outcome.summary:
        print(f"\n{outcome.summary}\n", flush=True)
    log.info("Done. The report is %s/report.html", shown(output.path))


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions | {"pyspark": pyspark.__version__}  # $SPARK_HOME's need not be pip's.
