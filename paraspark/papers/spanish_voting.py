"""Meque et al.'s method: back-translation, a similarity vector and a soft vote."""

from functools import cache, partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.core.errors import UserError
from paraspark.engine.pairs import Pairs
from paraspark.engine.texts import on_workers
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.similarity_vector import TERM_KINDS, hash_terms, unpack_terms
from paraspark.legacy.v1.vote import Tables
from paraspark.model.encoder.files import choose_encoder
from paraspark.papers.back_translation import BackTranslation
from paraspark.papers.options import SpanishVotingJob
from paraspark.papers.round_trips import TextAnalysis
from paraspark.papers.vote_training import train_vote
from paraspark.papers.voters import fit_papers_vote
from paraspark.report.page import Section, metrics_listing
from paraspark.tasks.job import Outcome, Run, count_rows
from paraspark.tasks.train.folds import FOLDS
from paraspark.tasks.train.job import described, write
from paraspark.tasks.train.labelled import Labelled, require_labels

VOTERS = "The vote is the new model. The other rows are its parts, each deciding alone."
# The paper's SVM takes time that grows with the square of the pairs.
MAX_PAIRS = 50_000
MAX_TERMS = 500_000


def main(job: SpanishVotingJob, run: Run) -> Outcome:
    recipe = BackTranslation.for_training(job.vote.features, job.translation)
    given = run.input.pairs(job.columns, job.labels)
    if given.table.count > MAX_PAIRS:
        raise UserError(
            f"{given.table.count:,} pairs are past this job's limit of {MAX_PAIRS:,}. "
            "Give it a sample, or use the train job, which takes more."
        )
    require_labels(given)
    engine, seed = run.engine, job.work.seed

    @cache
    def scorer() -> VoteScorer:
        encoder = choose_encoder(job.embedding, engine.progress)
        return on_workers(engine, VoteScorer.of(encoder, recipe))

    check = partial(count_rows, given.table, max_unscored=job.target.max_unscored)
    labelled = Labelled.of(
        given,
        recipe.reading.clean,
        scorer,
        check,
        limit=MAX_PAIRS,
        adapting=False,
        seed=seed,
        identify=lambda text: hash_terms([text]),
    )
    tables = _fit_tables(
        recipe.text_analysis, labelled.pairs.among(labelled.labels.index.to_numpy())
    )
    fitter = partial(fit_papers_vote, weights=job.vote.vote_weights, seed=seed)
    facts = write(training := train_vote(labelled, scorer(), tables, fitter, seed), job, run)
    with engine.progress.stage("report"):
        table, how = metrics_listing(training.figures["results"], "classifier"), described(training)
        sections = [
            Section("Cross-validation", [how, VOTERS, table]),
            *training.findings.sections(),
        ]
        summary = f"{table.as_text()}\n\n{how}"
        return Outcome("Spanish soft voting", facts, sections, training.metrics(), summary)


def _fit_tables(analysis: TextAnalysis, pairs: Pairs) -> list[Tables]:
    """Document frequencies for each fold left out, and last for all of the training pairs. Terms
    met once are left out, since an unknown term counts as that anyway."""
    kinds, fits = [kind for kind in analysis.kinds if kind in TERM_KINDS], range(FOLDS + 1)
    whole = pairs.map(lambda batch: batch, {"text1": "string", "text2": "string", "fold": "int"})
    sides = whole.select(F.explode(F.array("text1", "text2")).alias("text"), "fold")
    used = F.array(*(F.max((F.col("fold") != fit).cast("int")) for fit in fits)).alias("used")
    trained = pairs.texts.join(sides.groupBy("text").agg(used), on="text", how="inner")
    by_variant = (
        trained.select("used", *(F.col(f"{variant}_{kind}_").alias(kind) for kind in kinds))
        for variant in analysis.variants
    )
    documents = pairs.engine.keep(reduce(DataFrame.union, by_variant))

    @F.pandas_udf("array<bigint>")  # type: ignore[call-overload]
    def distinct(packed: pd.Series) -> pd.Series:
        return pd.Series([np.unique(unpack_terms(terms)) for terms in packed], dtype=object)

    sums = [F.sum(F.col("used")[fit]).alias(f"fit{fit}") for fit in fits]
    tables: list[Any] = [{"documents": np.array(n)} for n in documents.agg(*sums).head()]
    for kind in kinds:
        terms = documents.select(F.explode(distinct(kind)).alias("term"), "used").groupBy("term")
        common = terms.agg(F.count("*").alias("all"), *sums).where(F.col("all") > 1)
        counted = pairs.engine.collect(common.orderBy(F.desc("all"), "term").limit(MAX_TERMS))
        counted = counted.sort_values("term")
        for fit, table in enumerate(tables):
            frequencies = counted[f"fit{fit}"].to_numpy()
            table[f"{kind}.terms"] = counted["term"].to_numpy()[frequencies > 1]
            table[f"{kind}.frequencies"] = frequencies[frequencies > 1].astype(np.int32)
    return tables
