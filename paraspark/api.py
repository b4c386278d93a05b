"""paraspark in a notebook."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from paraspark.cli.options import settings_from
from paraspark.errors import UserError, listed
from paraspark.progress import Progress
from paraspark.runtime.shipping import ship_code
from paraspark.settings import Settings
from paraspark.steps.texts import as_pairs
from paraspark.tables.columns import pair_columns
from paraspark.tables.table import Table, numbered
from paraspark.workflows import mining
from paraspark.workflows.scoring import make_scorer
from paraspark.workflows.workspace import Workspace

# Beside the named arguments. The jobs' other options are about files.
OPTIONS = (
    *("language", "encoder", "precision", "device", "spacy_model", "english_spacy_model"),
    *("translator", "translator_url", "translator_rate", "translator_timeout", "seed"),
)

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Mined:
    """The mine job's two tables, and `search`, as in its `run.json`."""

    pairs: DataFrame
    groups: DataFrame
    search: Mapping[str, Any]


def score(
    pairs: DataFrame,
    *,
    text1: str | None = None,
    text2: str | None = None,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    explain: bool = False,
    mask: bool = False,
    cache: Location | None = None,
    **options: object,
) -> DataFrame:
    """Add the score job's result columns to `pairs`, keeping its rows and their order.

    The arguments are that job's options, and so are `options`, such as `language="es"`. A mistake
    raises `UserError`. The result is persisted on executors' disks, so that it is computed once.
    """
    settings = _settings(
        "score",
        options,
        text1=text1,
        text2=text2,
        model=model,
        no_classifier=no_classifier,
        threshold=threshold,
        explain=explain,
        mask=mask,
        cache=cache,
    )
    work = _workspace(pairs.sparkSession, settings)
    table = _as_table(work, pairs, "The DataFrame")
    first, second = map(table.text, pair_columns(table, text1, text2))
    scorer = make_scorer(work)
    scored = scorer.score(as_pairs(table.rows, first, second, mask=scorer.mask), table.count)
    ordered = work.scratch.keep(scored.select("row", *table.names, *scorer.results)).orderBy("row")
    return ordered.drop("row").toDF(*table.output_names(scorer.results).values(), *scorer.results)


def mine(
    corpus: DataFrame,
    *,
    text: str | None = None,
    id: str | None = None,
    against: DataFrame | None = None,
    against_text: str | None = None,
    against_id: str | None = None,
    min_similarity: float | None = None,
    neighbours: int | None = None,
    search_recall: float | None = None,
    keep_by: str | None = None,
    model: Location | None = None,
    no_classifier: bool = False,
    threshold: float | None = None,
    mask: bool = False,
    cache: Location | None = None,
    **options: object,
) -> Mined:
    """Find the paraphrases in `corpus`, or between it and `against`.

    The arguments are the mine job's options, as for `score`. The de-duplicated corpus is
    `mine(corpus).groups.where("is_representative")`.
    """
    settings = _settings(
        "mine",
        options,
        text=text,
        id=id,
        against=None if against is None else "a DataFrame",
        against_text=against_text,
        against_id=against_id,
        min_similarity=min_similarity,
        neighbours=neighbours,
        search_recall=search_recall,
        keep_by=keep_by,
        model=model,
        no_classifier=no_classifier,
        threshold=threshold,
        mask=mask,
        cache=cache,
    )
    work = _workspace(corpus.sparkSession, mining.with_min_similarity(settings))
    given = mining.main_input(_as_table(work, corpus, "The DataFrame"), settings)
    other = None
    if against is not None:
        other = mining.other_input(_as_table(work, against, "The other DataFrame"), settings)
    mined = mining.Miner(work, given, other).mine()
    results = ["row", *mining.GROUP_COLUMNS]
    own = given.table.output_names(results)
    work.scratch.keep_only(mined.pairs, groups := mined.groups.select(*own, *results))
    pairs = mined.pairs.orderBy("row1", "row2").select(*mining.PAIR_COLUMNS)
    return Mined(pairs, groups.orderBy("row").toDF(*own.values(), *results), work.facts["search"])


def _settings(job: str, options: Mapping[str, object], **named: object) -> Settings:
    if unknown := set(options) - set(OPTIONS):
        raise UserError(f"{job} has no option {listed(unknown)}. There are: {listed(OPTIONS)}.")
    return settings_from(job, {**named, **options})


def _workspace(spark: SparkSession, settings: Settings) -> Workspace:
    work = Workspace(spark, settings, Progress(), scratch=None)
    ship_code(spark)
    if work.cache.root:
        work.cache.check_writable(spark)
    return work


def _as_table(work: Workspace, rows: DataFrame, source: str) -> Table:
    """Kept, since it is read often, and a sample or a limit need not give the same rows again."""
    names = numbered(rows.columns)
    kept = work.scratch.keep(rows.toDF(*names).withColumn("row", F.monotonically_increasing_id()))
    # An id's high bits are its partition, and its low 33 count the rows there.
    part = F.shiftright("row", 33)
    sizes: dict[int, int] = dict(sorted(kept.groupBy(part).count().collect()))
    starts = [0, *accumulate(sizes.values())]
    offsets = F.map_from_arrays(
        *(F.lit(own).cast("array<bigint>") for own in (list(sizes), starts[:-1]))
    )
    row = offsets[part] + F.col("row").bitwiseAND(2**33 - 1)
    return Table(source, kept.withColumn("row", row), names, starts[-1])
