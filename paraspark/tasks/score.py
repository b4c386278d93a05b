"""Similarity, a probability and a decision for each pair."""

import csv
from typing import Any

from paraspark.engine.base import Rows
from paraspark.engine.scoring import score_pairs
from paraspark.engine.texts import on_workers
from paraspark.io.labels import Labels
from paraspark.io.pairs import PairTable
from paraspark.io.spreadsheet import as_cell
from paraspark.model.opening import open_scorer
from paraspark.model.scorer import result_columns
from paraspark.report.page import Listing, Section, metrics_listing
from paraspark.tasks.job import Outcome, Run, count_rows
from paraspark.tasks.options import ScoreJob
from paraspark.tasks.pair_findings import PairFindings

SIMILARITY_TITLES = {"auc": "AUC", "spearman": "Spearman", "pearson": "Pearson"}


def main(job: ScoreJob, run: Run) -> Outcome:
    engine, progress = run.engine, run.engine.progress
    given = run.input.pairs(job.columns, job.labels)
    scorer = on_workers(engine, open_scorer(job.scoring, progress, engine.storage))
    columns = result_columns(explain=job.explain)
    scored = score_pairs(engine, given.rows, scorer, columns, given.table.count)
    with progress.stage("score and write"):
        written = run.writer.write_results("pairs", scored, given.table, columns)
        if job.submission:
            _write_submission(run, given, written)
    with progress.stage("report"):
        score = "similarity" if scorer.threshold is None else "probability"
        findings = PairFindings(given, written, score)
        rows = count_rows(given.table, findings.statuses(), job.target.max_unscored)
        if cut := findings.count("truncated"):
            progress.warn(
                f"{cut:,} pair(s) have a text past the encoder's token limit: see `truncated`."
            )
        summary = f"{findings.statuses()['ok']:,} of {given.table.count:,} pairs scored."
        if scorer.threshold is not None:
            said = findings.count("is_paraphrase")
            summary += f" {said:,} are paraphrases, at probability {scorer.threshold:.3f} or more."
        metrics, listings = _measured(given.labels, findings)
        facts = {"models": scorer.about(), "rows": rows, "texts": dict(engine.counts)}
        sections = [Section("Results", [summary, *listings])]
        sections += findings.examples() + findings.sections()
        text = "\n\n".join([summary, *(listing.as_text() for listing in listings)])
        return Outcome("Scored pairs", facts, sections, metrics if listings else {}, text)


def _write_submission(run: Run, given: PairTable, written: Rows) -> None:
    """PAR-MEX's format has no place for a pair without a score: it is given as NP."""
    engine = run.engine
    decisions = engine.select(written, "row", "is_paraphrase")
    answers = engine.collect(engine.join(decisions, given.table.texts(id=given.ids), "row"))
    answers = answers.sort_values("row")
    ids = (answers["row"] + 1).astype(str) if given.ids == "row" else answers["id"]
    with (
        engine.storage.new_file(f"{run.writer.folder}/submission.txt") as path,
        path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(
            ("ParaphraseIdentification", as_cell(name), "P" if said else "NP")
            for name, said in zip(ids, answers["is_paraphrase"], strict=True)
        )


def _measured(labels: Labels, findings: PairFindings) -> tuple[dict[str, Any], list[Listing]]:
    metrics: dict[str, Any] = {"results": [], "similarity": {}}
    alone, listings = metrics["similarity"], []
    if (confusion := findings.confusion()).total:
        auc = findings.area_under_curve("probability")
        metrics["results"] = [{"classifier": "vote", **confusion.metrics(), "auc": auc}]
        metrics["by_edit"] = findings.by_edit()
        listings.append(metrics_listing(metrics["results"], "classifier"))
    if "paraphrase" in labels.targets:
        alone["auc"] = findings.area_under_curve("similarity")
    if labels.rating:
        alone |= findings.correlations()
    if shown := {title: alone[key] for key, title in SIMILARITY_TITLES.items() if key in alone}:
        listings.append(Listing(["", *shown], [["similarity alone", *shown.values()]]))
    return metrics, listings
