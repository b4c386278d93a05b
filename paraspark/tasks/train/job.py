"""The train job, and what any training job writes."""

from dataclasses import replace
from functools import partial

from paraspark.core.machine import temporary_folder
from paraspark.core.storage import Storage
from paraspark.io.pairs import PairTable
from paraspark.legacy.folder import Model, save_model
from paraspark.model.folder import DESCRIPTION
from paraspark.model.opening import MODEL_FOLDER
from paraspark.report import training as report
from paraspark.report.page import Section, metrics_listing
from paraspark.tasks.job import Outcome, Run, count_rows
from paraspark.tasks.options import TableJob
from paraspark.tasks.train.folds import FOLDS
from paraspark.tasks.train.method import Method, default_method
from paraspark.tasks.train.options import TrainJob
from paraspark.tasks.train.training import require_labels, train

VOTERS = "The vote is the new model. The other rows are its parts, each deciding alone."


def main(job: TrainJob, run: Run) -> Outcome:
    given = run.input.pairs(job.columns, job.labels)
    require_labels(given)  # Before a judge is fetched.
    method = default_method(
        job.training, run.engine.progress, run.engine.storage, seed=job.work.seed
    )
    if method.baseline and job.source.dataset == "parmex-train":
        run.engine.progress.warn(
            "The built-in models have seen a part of this set, so their figures are too high. So "
            "are the new model's, unless it has --start-from none."
        )
    return train_and_write(job, run, given, method, title="Training")


def train_and_write(
    job: TableJob, run: Run, given: PairTable, method: Method, *, title: str
) -> Outcome:
    counted = partial(count_rows, given.table, max_unscored=job.target.max_unscored)
    training = train(given, method, seed=job.work.seed, check_statuses=counted)
    with run.engine.progress.stage("write"):
        store_model(training.model, run.writer.folder, run.engine.storage)
        written = run.writer.write_results("pairs", training.pairs, given.table, training.columns)
    with run.engine.progress.stage("report"):
        rows = counted(run.engine.tally(written, "status"))
        facts = {"models": training.scorer.about(), "rows": rows, "texts": dict(run.engine.counts)}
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
            *training.findings.sections(),
        ]
        summary = f"{table.as_text()}\n\n{how}"
        if assessed := training.assessment:
            suspects = given.texts_of([suspect["row"] for suspect in assessed["suspect_labels"]])
            texts = {row: (first, second) for row, first, second in suspects.to_numpy()}
            sections[:0] = report.sections(assessed, texts)
            comparison = report.comparison_listing(assessed["comparison"]).as_text()
            summary = f"{comparison}\n\n{report.verdict(assessed['comparison'])}\n{how}"
        return Outcome(title, facts, sections, training.metrics(), summary)


def store_model(model: Model, output: str, storage: Storage) -> None:
    """`model.json` comes last, and holds the checksum of the weights."""
    with temporary_folder() as folder:
        save_model(model, folder)
        for file in sorted(folder.iterdir(), key=lambda file: file.name == DESCRIPTION):
            with storage.new_file(f"{output}/{MODEL_FOLDER}/{file.name}") as target:
                target.write_bytes(file.read_bytes())
