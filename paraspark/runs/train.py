"""The train job, and what any training job writes."""

from functools import partial

from paraspark.fitting.folds import FOLDS
from paraspark.options.jobs import TableJob, TrainJob
from paraspark.pipelines.train import Method, default_method, train
from paraspark.report.page import Section, metrics_listing
from paraspark.runs.facts import Facts, count_rows
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.model_files import store_model
from paraspark.runs.publishing import Outcome
from paraspark.tables.pairs import PairTable


def main(job: TrainJob) -> None:
    method = default_method(job.training, seed=job.work.seed)

    def body(job: TrainJob, run: Run) -> Outcome:
        given = run.inputs.pairs(job.columns, job.labels)
        return train_and_write(job, run, given, method, title="Training")

    execute(job, body, resolved={"feature_version": method.recipe.feature_version})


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
        sections = [Section("Cross-validation", [how, table]), *findings.sections()]
        summary = f"{table.as_text()}\n\n{how}"
        return Outcome(title, facts, sections, training.metrics(findings), summary)
