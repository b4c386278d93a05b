"""Matches each question to the entry of a list that makes the same request, or to none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from paraspark.core.errors import UserError, quoted
from paraspark.engine.base import Rows
from paraspark.engine.pairs import ROW
from paraspark.engine.texts import on_workers
from paraspark.io.columns import ADDED, OWN
from paraspark.io.table import Table
from paraspark.model.opening import open_scorer
from paraspark.report import match as report
from paraspark.report.page import why_unscored
from paraspark.tasks.corpus import (
    NO_LABEL,
    Corpus,
    CorpusTable,
    check_size,
    read_both,
)
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.match.candidates import candidates, with_probability
from paraspark.tasks.options import TOPIC_SIMILARITY, MatchJob, TwoCorporaOptions
from paraspark.tasks.request_vectors import Requests
from paraspark.tasks.topics.job import largest_topics
from paraspark.tasks.topics.ranking import ranking

MOST_ENTRIES = 1_000_000
THRESHOLD = 0.5
COLUMNS = (
    "is_match",
    "match_id",
    "match_probability",
    "runner_up_id",
    "runner_up_probability",
    "status",
)


def main(job: MatchJob, run: Run) -> Outcome:
    engine, (given, entries) = run.engine, read_both(run, job, answers=False)
    found = find_matches(given, entries, job, job.work.seed, max_unscored=job.target.max_unscored)
    with engine.progress.stage("write"):
        titles = entry_titles(entries.table, entries.ids)
        rows, more = found.beside(entries, titles)
        run.writer.write_results("matches", rows, given.table, COLUMNS, more=more)

    rows, (questions, listed_rows) = found.rows, found.corpora
    unmatched = questions.placed["node"][~questions.placed["row"].map(rows["is_match"])]
    lacking = ranking(questions, found.questions, TOPIC_SIMILARITY, job.work.seed, among=unmatched)
    uses, doubtful = report.uses(rows, found.entry_of), report.doubtful(rows, found.threshold)
    shown = [*uses["match"], *doubtful["match"].dropna(), *doubtful["runner_up"].dropna()]
    texts = given.shown(questions, doubtful["row"]), entries.shown(listed_rows, shown)
    summary = report.summary(found.facts["matched"], found.metrics)
    sections = report.sections(
        summary, uses, doubtful, *texts, largest_topics(engine, lacking.topics), len(rows)
    )
    return Outcome("Matches", found.facts, sections, found.metrics, "\n".join(summary))


@dataclass(frozen=True)
class Found:
    """`rows` has each `row` with its `status`, `is_match`, and the list's rows that are its `match`
    and `runner_up`, with their probabilities. `entry_of` has the first row of each row's entry."""

    rows: pd.DataFrame
    entry_of: pd.Series
    corpora: tuple[Corpus, Corpus]
    questions: Requests
    threshold: float
    metrics: dict[str, Any]
    facts: Facts

    def beside(
        self, entries: CorpusTable, titles: Mapping[str, str]
    ) -> tuple[Rows, dict[str, str]]:
        """`row`, COLUMNS and the entry's columns, which are mapped to their `titles`."""
        table, engine = entries.table, entries.table.engine
        own, listed_rows = {f"match_{column}": column for column in titles}, table.with_json()
        schema = ROW | {"match": "bigint", "runner_up": "bigint", "is_match": "boolean"}
        schema |= {
            "match_probability": "double",
            "runner_up_probability": "double",
            "status": "string",
        }
        best = engine.select(listed_rows, match="row", match_id=entries.ids, **own)
        second = engine.select(table.rows, runner_up="row", runner_up_id=entries.ids)
        rows = engine.join(engine.upload(self.rows, schema), best, "match", "left")
        return engine.join(rows, second, "runner_up", "left"), {
            k: titles[c] for k, c in own.items()
        }


def entry_titles(table: Table, ids: str) -> dict[str, str]:
    """`match_<name>` for each of the list's columns. Ids that are named id are there already."""
    names = table.output_names(["id", "probability"])
    columns = (
        c for c in table.of_origin(OWN, ADDED) if c != ids or table.names[c].casefold() != "id"
    )
    return {column: f"match_{names[column]}" for column in columns}


def find_matches(
    given: CorpusTable,
    entries: CorpusTable,
    asked: TwoCorporaOptions,
    seed: int,
    *,
    ids: pd.Index | None = None,
    max_unscored: float = 1,
) -> Found:
    """`ids` stand in for those of the `entries`."""
    engine = given.table.engine
    check_size(entries.table, MOST_ENTRIES)
    scorer = on_workers(engine, open_scorer(asked.scoring, engine.progress, engine.storage))
    with engine.progress.stage("fold copies"):
        corpora = (
            Corpus.of(engine, given.numbered(), scorer),
            Corpus.of(engine, entries.numbered(), scorer),
        )
    statuses = [corpus.row_statuses.value_counts().to_dict() for corpus in corpora]
    facts: Facts = {
        "models": scorer.about(),
        "rows": count_rows(given.table, statuses[0], max_unscored),
    }
    facts["against"] = count_rows(entries.table, statuses[1], max_unscored, "rows of --against")
    if reasons := why_unscored(facts["against"]):
        engine.progress.warn(f"Some rows of --against can't be matched: {reasons}.")
    entry_of = _entries(entries, corpora[1], ids)
    questions, examples = (Requests.of(engine, corpus, scorer, seed) for corpus in corpora)
    pairs = candidates(corpora, questions, examples, entry_of, scorer, seed)
    pairs = with_probability(pairs)

    rows = corpora[0].rows.assign(status=corpora[0].row_statuses, node=corpora[0].placed["node"])
    for place, name in enumerate(("match", "runner_up")):
        own = pairs[pairs["place"] == place].set_index("node1")
        rows[name], rows[f"{name}_probability"] = (
            rows["node"].map(own[c]) for c in ("example", "probability")
        )
    threshold = THRESHOLD if asked.scoring.threshold is None else asked.scoring.threshold
    rows["is_match"] = rows["match_probability"] >= threshold
    used = rows["match"][rows["is_match"]].map(entry_of)
    facts["matched"] = {"questions": len(rows), "matched": len(used), "threshold": threshold}
    facts["matched"] |= {"entries": entry_of.nunique(), "entries_used": used.nunique()}
    metrics = _metrics(rows, corpora[1].rows) if asked.marks.label else {}
    return Found(
        rows,
        entry_of,
        corpora,
        questions,
        threshold,
        metrics,
        facts | {"texts": dict(engine.counts)},
    )


def _entries(entries: CorpusTable, corpus: Corpus, ids: pd.Index | None) -> pd.Series:
    """For each of the list's rows that has a text, the first such row with its id."""
    rows = corpus.placed.set_index("row", drop=False)["row"]
    if ids is not None:
        return rows.groupby(ids.factorize(use_na_sentinel=False)[0][rows]).transform("min")
    names = rows.map(entries.table.engine.collect(entries.ids_as_text()).set_index("row")["id"])
    if len(missing := rows[names.fillna("").astype(str).str.strip() == ""]):
        raise UserError(
            f"Data row {missing.min() + 1} of {entries.table.source} has no "
            f"{quoted(entries.table.names[entries.ids])}. Each example needs the id of its entry."
        )
    return rows.groupby(names).transform("min")


def _metrics(rows: pd.DataFrame, examples: pd.DataFrame) -> dict[str, Any]:
    """A question without a label has no entry."""
    matched = rows[rows["is_match"]]
    labels = examples["label"].to_numpy()[matched["match"].astype(int)]
    right = int(((labels == matched["label"]) & (labels != NO_LABEL)).sum())
    known = examples[examples["label"] != NO_LABEL][["scope", "label"]].drop_duplicates()
    return {"right": right, "wrong": len(matched) - right, "answerable": len(rows.merge(known))}
