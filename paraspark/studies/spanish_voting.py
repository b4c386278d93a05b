"""Meque et al.'s method: back-translation, a similarity vector and a soft vote."""

from functools import partial, reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.fitting.folds import FOLDS
from paraspark.fitting.validation import fit_at_even_odds
from paraspark.fitting.voters import fit_papers_vote
from paraspark.legacy.back_translation import BackTranslation
from paraspark.legacy.recipe import TextNeeds
from paraspark.legacy.v1.features import Tables
from paraspark.legacy.v1.similarity_vector import TERM_KINDS
from paraspark.options.jobs import SpanishVotingJob
from paraspark.pipelines.training.method import Method
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.publishing import Outcome
from paraspark.runs.train import train_and_write
from paraspark.steps.deciding import EncodedTexts
from paraspark.steps.parsing import term_tables
from paraspark.steps.texts import key_of

# The paper's SVM takes time that grows with the square of the pairs.
MAX_PAIRS = 50_000


def main(job: SpanishVotingJob) -> None:
    recipe = BackTranslation.for_training(job.vote.features, job.translation)
    execute(job, partial(_study, recipe=recipe), resolved={})


def _study(job: SpanishVotingJob, run: Run, *, recipe: BackTranslation) -> Outcome:
    given = run.inputs.pairs(job.columns, job.labels)
    if given.table.count > MAX_PAIRS:
        raise UserError(
            f"{given.table.count:,} pairs are past this job's limit of {MAX_PAIRS:,}. "
            "Give it a sample, or use the train job, which takes more."
        )
    fitter = partial(fit_papers_vote, weights=job.vote.vote_weights, seed=job.work.seed)
    fit = partial(fit_at_even_odds, fitter=fitter)
    method = Method(recipe, job.embedding, MAX_PAIRS, fit, partial(_fit_tables, recipe.needs))
    return train_and_write(job, run, given, method, title="Spanish soft voting")


def _fit_tables(needs: TextNeeds, pairs: DataFrame, encoded: EncodedTexts) -> list[Tables]:
    """For each fold left out, and last for all of the training pairs, which have a `fold`."""
    kinds = [kind for kind in needs.kinds if kind in TERM_KINDS]
    sides = pairs.select(F.explode(F.array("text1", "text2")).alias("text"), "fold").dropna()
    used = (F.max((F.col("fold") != fold).cast("int")) for fold in range(FOLDS + 1))
    texts = sides.groupBy(key_of(F.col("text")).alias("key")).agg(F.array(*used).alias("used"))
    trained = encoded.facts.join(texts, on="key", how="inner")
    documents = (
        trained.select("used", *(F.col(f"{variant}_{kind}_").alias(kind) for kind in kinds))
        for variant in needs.variants
    )
    return term_tables(reduce(DataFrame.union, documents), kinds, fits=FOLDS + 1)
