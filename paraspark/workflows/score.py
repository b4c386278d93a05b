"""Similarity, a probability and a decision for each pair."""

import csv
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.formats.spreadsheet import as_cell
from paraspark.report.page import Listing, Section, metrics_listing
from paraspark.settings import Settings
from paraspark.steps.statistics import area_under_curve, correlations
from paraspark.tables.writer import in_row_order
from paraspark.workflows.pair_findings import PairFindings
from paraspark.workflows.run import Outcome, PairInput, Run, execute
from paraspark.workflows.scoring import make_scorer

SIMILARITY_TITLES = {"auc": "AUC", "spearman": "Spearman", "pearson": "Pearson"}


def main(settings: Settings) -> None:
    execute(settings, _work, sample="spanish.csv")


def _work(run: Run) -> Outcome:
    given = run.read_pairs()
    scorer = make_scorer(run)
    scored = scorer.score(given.pairs(mask=scorer.mask), given.table.count)
    with run.progress.stage("score and write"):
        written = run.writer.write_results("pairs", scored, given.table, scorer.results)
        if run.settings.submission:
            _write_submission(run, given, written)
    with run.progress.stage("report"):
        threshold = scorer.model.threshold if scorer.model else None
        return _outcome(run, given, given.with_texts(written), threshold)


def _write_submission(run: Run, given: PairInput, written: DataFrame) -> None:
    """PAR-MEX's format has no place for a pair without a score: it is given as NP."""
    ids = given.ids if run.settings.id else F.col("row") + 1
    answers = written.select("row", ids.cast("string").alias("id"), "is_paraphrase")
    with (
        run.storage.new_file(f"{run.output.draft}/submission.txt") as path,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
            ("ParaphraseIdentification", as_cell(row["id"]), "P" if row["is_paraphrase"] else "NP")
            for row in run.scratch.stream(in_row_order(answers, given.table.count))
        )


def _outcome(run: Run, given: PairInput, pairs: DataFrame, threshold: float | None) -> Outcome:
    truth, rating = given.labels.targets.get("paraphrase"), given.labels.rating
    findings = PairFindings(pairs, truth, "similarity" if threshold is None else "probability")
    run.count_statuses(findings.statuses())
    if cut := findings.count("cut"):
        run.progress.warn(
            f"{cut:,} pair(s) have a text past the encoder's token limit: see `truncated`."
        )
    summary = f"{findings.statuses()['ok']:,} of {given.table.count:,} pairs scored."
    if threshold is not None:
        said = findings.count("is_paraphrase")
        summary += f" {said:,} are paraphrases, at probability {threshold:.3f} or more."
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
    sections = [Section("Results", [summary, *listings]), *findings.sections()]
    text = "\n\n".join([summary, *(listing.as_text() for listing in listings)])
    return Outcome("Scored pairs", sections, metrics if listings else {}, text)
