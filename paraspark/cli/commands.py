"""The commands that are no jobs: `compare`, `fetch` and `prune-cache`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

from paraspark.cli.parsing import parse, parse_with_operands
from paraspark.core.errors import UserError, pasted, printable
from paraspark.core.options import option
from paraspark.core.progress import Progress
from paraspark.core.storage import shown
from paraspark.model.options import CacheOptions, ModelOptions


@dataclass(frozen=True)
class PruneCacheJob(CacheOptions):
    """Delete the parts of a --cache that are no longer used."""

    name: ClassVar[str] = "prune_cache"

    unused_days: float | None = option(
        None, "delete what no run has used for this long", "N", type=float, between=(0, None)
    )


@dataclass(frozen=True)
class CompareCommand:
    """Explain one pair of texts, without Spark or Java."""

    name: ClassVar[str] = "compare"

    scoring: ModelOptions
    json: bool = option(False, "print JSON, for programs")


@dataclass(frozen=True)
class FetchCommand:
    """Download and convert the models into a folder, for --models."""

    name: ClassVar[str] = "fetch"

    scoring: ModelOptions
    judge: str | None = option(None, "also this entailment model, for train --judge", "NAME")


def compare(arguments: Sequence[str]) -> None:
    command, texts = parse_with_operands(CompareCommand, arguments, ("TEXT1", "TEXT2"))
    from paraspark.api.pairs import compare_texts  # Too slow to import for --help.

    comparison = compare_texts(texts[0], texts[1], command.scoring)
    if command.json:
        print(json.dumps(asdict(comparison), ensure_ascii=False))
        return
    decisions = {True: "paraphrase", False: "not a paraphrase", None: None}
    lines = {
        "Decision": decisions[comparison.is_paraphrase],
        "Probability": _number(comparison.probability),
        "Same request": _number(comparison.request_probability),
        "Similarity": _number(comparison.similarity),
        "Relation": comparison.relation and comparison.relation.replace("_", " "),
        "Reasons": comparison.reasons,
        "Only in 1": comparison.unmatched1,
        "Only in 2": comparison.unmatched2,
    }
    for title, value in lines.items():
        if value:
            print(f"{title:<13}{printable(value)}")


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:.3f}"


def fetch(arguments: Sequence[str]) -> None:
    command, (folder,) = parse_with_operands(FetchCommand, arguments, ("DIR",))
    from paraspark.cli import fetching  # Too slow to import for --help.

    filled = fetching.fetch(folder, command.scoring, command.judge, Progress())
    print(f"Done. Jobs need no network with --models {pasted(str(filled))}")


def prune_cache(arguments: Sequence[str], *, on_spark: bool) -> None:
    command = parse(PruneCacheJob, arguments)
    if command.cache is None or command.unused_days is None:
        raise UserError("Say what to prune, as in --cache cache/ --unused-days 30.")
    from paraspark.engine.cache import DAY_SECONDS, prune
    from paraspark.run.lifecycle import needs_hadoop, opened_storage

    with opened_storage(command.name, hadoop=on_spark or needs_hadoop([command.cache])) as storage:
        if storage.entry(root := storage.qualify(command.cache)) is None:
            raise UserError(f"There is no cache at {shown(root)}.")
        count, size = prune(storage, root, unused_seconds=command.unused_days * DAY_SECONDS)
    print(f"Deleted {count:,} segment(s), {size / 1e6:,.1f} MB, from {shown(root)}.")
