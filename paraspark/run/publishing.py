"""The last step of a run: `run.json`, the report and the metrics."""

import platform
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from paraspark import __version__
from paraspark.core.progress import log, note
from paraspark.core.storage import shown
from paraspark.engine.base import Engine
from paraspark.io.json_output import as_document
from paraspark.report.page import render, why_unscored
from paraspark.run.output import OutputFolder
from paraspark.tasks.job import Outcome

FORMAT_VERSION = 1
PACKAGES = (
    "numpy",
    "pandas",
    "scikit-learn",
    "gensim",
    "ctranslate2",
    "onnxruntime",
    "tokenizers",
    "pyspark",
)


def publish(
    outcome: Outcome,
    heading: Mapping[str, Any],
    engine: Engine,
    output: OutputFolder,
    chosen: Mapping[str, Any],
) -> None:
    """`heading` is what `run.json` says of the job and its settings, of which the user has
    `chosen` some."""
    if (rows := outcome.facts["rows"])["in"] != rows["out"]:
        raise RuntimeError(
            f"{rows['in']:,} rows were read but {rows['out']:,} written, so nothing was "
            "published. Do all nodes see the same --output?"
        )
    if reasons := why_unscored(rows):
        note(f"Without a score: {reasons}")
    progress, storage = engine.progress, engine.storage
    record = {
        "format_version": FORMAT_VERSION,
        "paraspark": __version__,
        **heading,
        "engine": engine.name,
        "versions": _versions(),
        "texts": {},
        **outcome.facts,
        "warnings": progress.warnings,
        "seconds": progress.seconds,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    page = render(outcome.title, outcome.sections, record, chosen)
    storage.write_text(f"{output.draft}/report.html", page)
    if outcome.metrics:
        storage.write_text(f"{output.draft}/metrics.json", as_document(outcome.metrics))
    names = sorted(entry.name + "/" * entry.is_folder for entry in storage.children(output.draft))
    output.publish(record)
    if outcome.summary:
        print(f"\n{outcome.summary}\n", flush=True)
    others = ", ".join(name for name in names if name != "report.html")
    log.info("Done. The report is %s/report.html. Beside it: %s", shown(output.path), others)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    if pyspark := sys.modules.get("pyspark"):  # $SPARK_HOME's need not be pip's.
        versions["pyspark"] = pyspark.__version__
    return versions
