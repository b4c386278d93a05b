"""The train job, and what any training job writes."""

from dataclasses import replace
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.fitting.assessment import Assessment
from paraspark.fitting.folds import FOLDS
from paraspark.legacy.folder import Model, save_model
from paraspark.legacy.judged_alignment import JudgedAlignment
from paraspark.model.folder import DESCRIPTION
from paraspark.options.jobs import TableJob, TrainJob
from paraspark.options.models import BALANCED, STARTING_MODEL
from paraspark.pipelines.train import require_labels, train
from paraspark.pipelines.training.method import Method, default_method
from paraspark.report import training as report
from paraspark.report.page import Section, metrics_listing
from paraspark.runs.facts import Facts, count_rows
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.model_files import MODEL_FOLDER, local_model
from paraspark.runs.publishing import Outcome
from paraspark.runtime.storage import Storage
from paraspark.tables.pairs import PairTable
from paraspark.temporary import temporary_folder

VOTERS = "The vote is the new model. The other rows are its parts, each deciding alone."


def main(job: TrainJob) -> None:
    version, effort = JudgedAlignment.feature_version, job.training.effort or BALANCED
    start = job.training.start_from or STARTING_MODEL
    execute(
        job, _train, resolved={"feature_version": version, "effort": effort, "start_from": start}
    )


def _train(job: TrainJob, run: Run) -> Outcome:
    given = run.inputs.pairs(job.columns, job.labels)
    require_labels(given)  # Before a judge is fetched.
    locate = partial(local_model, run.storage)
    method = default_method(job.training, run.work.progress, locate, seed=job.work.seed)
    if method.rival and job.source.dataset == "parmex-train":
        run.work.progress.warn(
            "The built-in models have seen a part of this set, so their figures are too high. So "
            "are the new model's, unless it has --start-from none."
        )
    return train_and_write(job, run, given, method, title="Training")


def train_and_write(
    job: TableJob, run: Run, given: PairTable, method: Method, *, title: str
) -> Outcome:
    counted = partial(count_rows, given.table, max_unscored=job.target.max_unscored)
    training = train(given, method, seed=job.work.seed, work=run.work, check_statuses=counted)
    with run.work.progress.stage("write"):
        store_model(training.model, run.writer.folder, run.storage)
        written = run.writer.write_results("pairs", training.pairs, given.table, training.columns)
    with run.work.progress.stage("report"):
        rows = counted(dict(written.groupBy("status").count().collect()))
        facts = Facts(models=training.scorer.about(), rows=rows, texts=training.texts)
        findings = training.findings(given, written)
        table = metrics_listing(training.results, "classifier")
        how = (
            f"{FOLDS} folds, grouped by {training.grouping}; pooled out-of-fold predictions for "
            f"{training.model.training['pairs']:,} pairs. The saved model is fitted on all of "
            f"them, and says yes from probability {training.model.threshold:.3f}."
        )
        if training.model.cuts.get("mine"):
            cut = training.model.threshold_for(method.effort, mining=True)
            how += f" mine deletes only from {cut:.3f}, unless you give it a --threshold."
        sections = [
            Section("Cross-validation", [how, replace(table, caption=VOTERS)]),
            *findings.sections(),
        ]
        summary = f"{table.as_text()}\n\n{how}"
        if assessed := training.assessment:
            sections[:0] = report.sections(
                assessed, _suspect_texts(assessed, given.with_texts(written))
            )
            comparison = report.comparison_listing(assessed["comparison"]).as_text()
            summary = f"{comparison}\n\n{report.verdict(assessed['comparison'])}\n{how}"
        return Outcome(title, facts, sections, training.metrics(findings), summary)


def store_model(model: Model, output: str, storage: Storage) -> None:
    """`model.json` comes last, and holds the checksum of the weights."""
    with temporary_folder() as folder:
        save_model(model, folder)
        for file in sorted(folder.iterdir(), key=lambda file: file.name == DESCRIPTION):
            with storage.new_file(f"{output}/{MODEL_FOLDER}/{file.name}") as target:
                target.write_bytes(file.read_bytes())


def _suspect_texts(assessed: Assessment, pairs: DataFrame) -> dict[int, tuple[str, str]]:
    rows = [suspect["row"] for suspect in assessed["suspect_labels"]]
    chosen = pairs.where(F.col("row").isin(rows)).select("row", "text1", "text2")
    return {row: (first, second) for row, first, second in (chosen.collect() if rows else ())}
