"""Similarity, a probability and a decision for each pair."""

import csv
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.formats.spreadsheet import as_cell
from paraspark.model.scorer import result_columns
from paraspark.options.jobs import ScoreJob
from paraspark.pipelines.pair_findings import PairFindings
from paraspark.pipelines.score import score
from paraspark.report.page import Listing, Section, metrics_listing
from paraspark.runs.facts import Facts, count_rows
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.model_files import resolved_model, scorer_for
from paraspark.runs.publishing import Outcome
from paraspark.steps.statistics import area_under_curve, correlations
from paraspark.tables.labels import Labels
from paraspark.tables.pairs import PairTable
from paraspark.tables.writer import in_row_order

SIMILARITY_TITLES = {"auc": "AUC", "spearman": "Spearman", "pearson": "Pearson"}


def main(job: ScoreJob) -> None:
    execute(job, _score, resolved=resolved_model(job.scoring))


def _score(job: ScoreJob, run: Run) -> Outcome:
    progress = run.work.progress
    given = run.inputs.pairs(job.columns, job.labels)
    scorer = scorer_for(job.scoring, progress, run.storage)
    columns = result_columns(explain=job.explain)
    scored, texts = score(given, scorer=scorer, columns=columns, work=run.work)
    with progress.stage("score and write"):
        written = run.writer.write_results("pairs", scored, given.table, columns)
        if job.submission:
            _write_submission(run, given, written, by_id=job.columns.id is not None)
    with progress.stage("report"):
        pairs, truth = given.with_texts(written), given.labels.targets.get("paraphrase")
        findings = PairFindings(
            pairs, truth, "similarity" if scorer.threshold is None else "probability"
        )
        rows = count_rows(given.table, findings.statuses(), job.target.max_unscored)
        if cut := findings.count("cut"):
            progress.warn(
                f"{cut:,} pair(s) have a text past the encoder's token limit: see `truncated`."
            )
        summary = f"{findings.statuses()['ok']:,} of {given.table.count:,} pairs scored."
        if scorer.threshold is not None:
            said = findings.count("is_paraphrase")
            summary += f" {said:,} are paraphrases, at probability {scorer.threshold:.3f} or more."
        metrics, listings = _measured(pairs, given.labels, findings)
        facts = Facts(models=scorer.about(), rows=rows, texts=texts)
        sections = [Section("Results", [summary, *listings]), *findings.sections()]
        text = "\n\n".join([summary, *(listing.as_text() for listing in listings)])
        return Outcome("Scored pairs", facts, sections, metrics if listings else {}, text)


def _write_submission(run: Run, given: PairTable, written: DataFrame, *, by_id: bool) -> None:
    """PAR-MEX's format has no place for a pair without a score: it is given as NP."""
    ids = given.ids if by_id else F.col("row") + 1
    answers = written.select("row", ids.cast("string").alias("id"), "is_paraphrase")
    with (
        run.storage.new_file(f"{run.writer.folder}/submission.txt") as path,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
            ("ParaphraseIdentification", as_cell(row["id"]), "P" if row["is_paraphrase"] else "NP")
            for row in run.work.scratch.stream(in_row_order(answers, given.table.count))
        )


def _measured(
    pairs: DataFrame, labels: Labels, findings: PairFindings
) -> tuple[dict[str, Any], list[Listing]]:
    truth, rating = labels.targets.get("paraphrase"), labels.rating
    metrics: dict[str, Any] = {"results": [], "similarity": {}}
    listings = []
    if truth is not None and findings.confusion().total:
        auc = area_under_curve(pairs, F.col("probability"), truth)
        metrics["results"] = [{"classifier": "vote", **findings.confusion().metrics(), "auc": auc}]
        metrics["by_edit"] = findings.by_edit()
        listings.append(metrics_listing(metrics["results"], "classifier"))
    if truth is not None:
        metrics["similarity"]["auc"] = area_under_curve(pairs, F.col("similarity"), truth)
    if rating is not None:
        metrics["similarity"] |= correlations(pairs, F.col("similarity"), rating)
    if shown := {
        t: metrics["similarity"][k]
        for k, t in SIMILARITY_TITLES.items()
        if k in metrics["similarity"]
    }:
        listings.append(Listing(["", *shown], [["similarity alone", *shown.values()]]))
    return metrics, listings
