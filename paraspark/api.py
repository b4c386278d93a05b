"""paraspark in a notebook."""

import os

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.cli.options import settings_from
from paraspark.errors import UserError, listed
from paraspark.progress import Progress
from paraspark.runtime.shipping import ship_code
from paraspark.steps.texts import as_pairs
from paraspark.tables.columns import pair_columns
from paraspark.tables.table import Table, numbered
from paraspark.workflows.scoring import make_scorer
from paraspark.workflows.workspace import Workspace

# Beside the named arguments. The job's other options are about files.
OPTIONS = (
    *("language", "encoder", "precision", "device", "spacy_model", "english_spacy_model"),
    *("translator", "translator_url", "translator_rate", "translator_timeout"),
)

Location = str | os.PathLike[str]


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
    if unknown := set(options) - set(OPTIONS):
        raise UserError(f"score has no option {listed(unknown)}. There are: {listed(OPTIONS)}.")
    named: dict[str, object] = {
        "text1": text1,
        "text2": text2,
        "model": model,
        "no_classifier": no_classifier,
    }
    named |= {"threshold": threshold, "explain": explain, "mask": mask, "cache": cache}
    settings = settings_from("score", named | options)
    work = Workspace(pairs.sparkSession, settings, Progress(), scratch=None)
    names = numbered(pairs.columns)
    table = Table("The DataFrame", pairs.toDF(*names), names, count=0)
    first, second = map(table.text, pair_columns(table, text1, text2))
    scorer = make_scorer(work)
    if work.cache.root:
        work.cache.check_writable()
    ship_code(work.spark)
    # Kept, since it is read twice and a sample or a limit need not give the same rows again.
    rows = work.scratch.keep(table.rows.withColumn("row", F.monotonically_increasing_id()))
    scored = scorer.score(as_pairs(rows, first, second, mask=scorer.mask), rows.count())
    ordered = work.scratch.keep(scored.select("row", *names, *scorer.results)).orderBy("row")
    return ordered.drop("row").toDF(*table.output_names(scorer.results).values(), *scorer.results)
