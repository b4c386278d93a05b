"""The train job, and what any training job writes."""

from functools import partial

from paraspark.core.machine import temporary_folder
from paraspark.core.storage import Storage
from paraspark.model.folder import DESCRIPTION
from paraspark.model.opening import MODEL_FOLDER
from paraspark.report import training as report
from paraspark.report.page import Section
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.options import TableJob
from paraspark.tasks.train.folds import FOLDS
from paraspark.tasks.train.labelled import Training, require_labels
from paraspark.tasks.train.options import TrainJob
from paraspark.tasks.train.start import opened_start
from paraspark.tasks.train.thresholds import Goal
from paraspark.tasks.train.training import train


def main(job: TrainJob, run: Run) -> Outcome:
    given, asked, progress = (
        run.input.pairs(job.columns, job.labels),
        job.training,
        run.engine.progress,
    )
    require_labels(given)  # Before a network is fetched.
    if job.source.dataset == "parmex-train" and not asked.judge:
        progress.warn("The network was trained on this set, so these figures are too high.")
    check = partial(count_rows, given.table, max_unscored=job.target.max_unscored)
    with opened_start(asked, progress, run.engine.storage) as start:
        goal = Goal(asked.target_precision, asked.target_recall)
        training = train(given, start, goal, seed=job.work.seed, check=check)
        facts = write(training, job, run)
    with progress.stage("report"):
        figures = training.figures
        suspects = given.texts_of([suspect["row"] for suspect in figures["suspect_labels"]])
        texts = {row: (first, second) for row, first, second in suspects.to_numpy()}
        fair = report.fair_comparison(figures, training.labelled.labels["is_doubted"].any())
        verdict, how = report.verdict(figures, fair), described(training)
        sections = report.sections(figures, verdict, texts)
        sections += [Section("Cross-validation", [how]), *training.findings.sections()]
        summary = (
            f"{report.comparison_listing(figures['comparison']).as_text()}\n\n{verdict}\n{how}"
        )
        return Outcome("Training", facts, sections, training.metrics(), summary)


def write(training: Training, job: TableJob, run: Run) -> Facts:
    """The model and `pairs/`."""
    engine, table = run.engine, training.labelled.given.table
    with engine.progress.stage("write"):
        store_model(training, run.writer.folder, engine.storage)
        written = run.writer.write_results("pairs", training.pairs, table, training.columns)
        rows = count_rows(table, engine.tally(written, "status"), job.target.max_unscored)
    counted = {**rows, "labelled": len(training.labelled.labels)}
    return {"models": training.scorer.about(), "rows": counted, "texts": dict(engine.counts)}


def described(training: Training) -> str:
    labels, grouping = training.labelled.labels, training.labelled.grouping
    return (
        f"The {len(labels):,} labelled pairs were split into {FOLDS} parts, grouped by {grouping}, "
        "and each part was decided by a model trained on the others. The saved model is trained on "
        f"all of them, and says yes from probability {training.scorer.threshold:.3f}."
    )


def store_model(training: Training, output: str, storage: Storage) -> None:
    """`model.json` comes last, and holds the checksums of the weights."""
    with temporary_folder() as folder:
        training.save(folder)
        for file in sorted(folder.iterdir(), key=lambda file: file.name == DESCRIPTION):
            with storage.new_file(f"{output}/{MODEL_FOLDER}/{file.name}") as target:
                target.write_bytes(file.read_bytes())
