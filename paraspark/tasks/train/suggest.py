"""The suggest job: a spreadsheet and a page of pairs to label.

They are drawn at random. That trains as well as choosing the doubtful ones (benchmarks/labels.py),
and every label is then a fair test of a model too.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError, pasted
from paraspark.core.options import flag, values_of
from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import key_of
from paraspark.engine.pairs import ROW, clean_pairs
from paraspark.engine.scoring import score_pairs
from paraspark.engine.search.centres import Integers
from paraspark.engine.texts import on_workers
from paraspark.io.columns import USUAL_PAIRS
from paraspark.io.inputs import USUAL_PAIR_NAMES, Input
from paraspark.io.options import InputOptions, LabelOptions, PairColumns
from paraspark.io.pairs import PairTable
from paraspark.io.row_text import USUAL_NAMES
from paraspark.io.spreadsheet import RANDOM, Suggestion, write_spreadsheet
from paraspark.io.table import Table
from paraspark.model.fields import readable
from paraspark.model.opening import open_scorer
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import OK
from paraspark.report import labelling
from paraspark.report.page import Section
from paraspark.tasks.corpus import Corpus, CorpusTable
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.mine.inputs import corpus_in, read_corpus
from paraspark.tasks.mine.matching import ENDS, Matcher
from paraspark.tasks.train.folds import FEWEST_OF_A_CLASS
from paraspark.tasks.train.options import SuggestJob, SuggestOptions

SPREADSHEET = "suggestions.csv"
PAGE = "label.html"
LONGEST_TEXT = 5_000  # In characters. Nobody would read more for one label.
DRAWN = {name: "string" for name in Suggestion._fields if name != "label"}


class Drawn(NamedTuple):
    """`pairs` has `row` and `DRAWN`, shuffled. They were drawn `among` so many. `statuses` counts
    the input's rows, and `facts` are those of a search."""

    pairs: pd.DataFrame
    among: int
    statuses: Mapping[str, int]
    facts: Facts


def main(job: SuggestJob, run: Run) -> Outcome:
    engine = run.engine
    given, earlier = _pairs_or_corpus(run.input, job), _earlier_labels(run.second_input)
    scorer = on_workers(engine, open_scorer(job.scoring, engine.progress, engine.storage))
    pairs, among, statuses, facts = draw(given, earlier, job, scorer, job.work.seed)
    facts["rows"] = count_rows(given.table, statuses, job.target.max_unscored)
    rows = engine.upload(pairs, ROW | DRAWN)
    scored = score_pairs(engine, rows, scorer, ["probability", "is_paraphrase"], len(pairs))
    pairs = pairs.merge(engine.collect(scored), on="row")
    known = Counter(engine.tally(earlier.rows, "paraphrase") if earlier else {})
    needed = {kind: max(0, FEWEST_OF_A_CLASS - known[kind == "yes"]) for kind in ("yes", "no")}
    with engine.progress.stage("write"):
        _write(pairs, command := _next_command(job), needed, run)
    facts |= {"texts": dict(engine.counts), "models": scorer.about()}
    summary = [f"{len(pairs):,} pairs to label, drawn at random from {among:,}."]
    if scorer.threshold is not None:
        summary[0] += f" The model says yes to {pairs['is_paraphrase'].sum():,} of them."
    beside = " Put it in a FOLDER with the earlier labels." if earlier else ""
    summary.append(
        f"Open {job.target.output}/{PAGE}, which names the file that it saves. Or fill in yes or "
        f"no in a copy of {SPREADSHEET}.{beside} Then, with that file: {command}"
    )
    return Outcome("Pairs to label", facts, [Section("What next", summary)], {}, "\n".join(summary))


def draw(
    given: PairTable | CorpusTable,
    earlier: PairTable | None,
    asked: SuggestOptions,
    scorer: Scorer,
    seed: int,
) -> Drawn:
    """Distinct pairs that have no label, in the input or among the `earlier` ones."""
    engine, count, facts = given.table.engine, asked.suggestion.count, Facts()
    mining = asked.as_mining().with_lowest_similarity(scorer.lowest_similarity)
    statuses: Mapping[str, int] | None = None
    if isinstance(given, PairTable):
        ids = given.table.texts(id1=given.ids, id2=given.ids)
        candidates = engine.join(engine.select(given.rows, "row", "text1", "text2"), ids, "row")
    else:
        with engine.progress.stage("fold copies"):
            corpus = Corpus.of(engine, replace(given, flat=readable).numbered(), scorer)
        matcher = Matcher(engine, scorer, mining, seed)
        candidates, statuses = _pairs_in_corpus(given, corpus, matcher), corpus.statuses
        facts["search"] = matcher.summary()
    shown = engine.select(candidates, *engine.types(candidates), written1="text1", written2="text2")
    cleaned = clean_pairs(engine, shown, scorer.rewrite)
    with engine.progress.stage("sample"):
        labelled = [t for t in (given, earlier) if isinstance(t, PairTable) and t.labels.targets]
        rows = _open_rows(engine, cleaned, labelled, scorer)
    if len(rows) < count:
        shortage = _shortage(
            len(rows), count, mining.lowest_similarity, is_corpus=isinstance(given, CorpusTable)
        )
        if not len(rows):
            raise UserError(shortage)
        engine.progress.warn(shortage)
    chosen = np.random.default_rng(seed).permutation(rows)[:count]
    found = engine.where(cleaned, "row", chosen)
    pairs = engine.collect(
        engine.select(found, "row", "id1", "id2", text1="written1", text2="written2")
    )
    pairs = pairs.set_index("row").loc[chosen].reset_index().assign(chosen_by=RANDOM)
    return Drawn(pairs, len(rows), statuses or engine.tally(cleaned, "status"), facts)


def pairs_or_corpus_in(table: Table, asked: SuggestOptions) -> PairTable | CorpusTable:
    """Unless a column is named, it is pairs if two columns have the usual names for that."""
    columns, labels = asked.columns, asked.labels
    has_pairs = any(table.find([first]) and table.find([second]) for first, second in USUAL_PAIRS)
    if columns.text1 or columns.text2 or labels.label or (has_pairs and not columns.text):
        return PairTable.of(table, columns, labels)
    try:
        return corpus_in(table, asked.as_mining())
    except UserError as error:
        raise UserError(f"{error} For pairs, name --text1 and --text2.") from None


def _pairs_or_corpus(given: Input, job: SuggestJob) -> PairTable | CorpusTable:
    columns, labels = job.columns, job.labels
    if columns.text1 or columns.text2 or labels.label:
        return given.pairs(columns, labels)
    if columns.text:
        return read_corpus(given, job.as_mining())
    table = given.read([columns.id], [*USUAL_NAMES, *USUAL_PAIR_NAMES], whole_rows=True)
    if isinstance(found := pairs_or_corpus_in(table, job), PairTable):
        given.record_texts(table.names[found.first], table.names[found.second])
    else:
        given.record_texts(*found.names)
    return found


def _earlier_labels(given: Input | None) -> PairTable | None:
    """Options about the input's layout don't apply to them."""
    if given is None:
        return None
    given = replace(given, options=InputOptions(), readings={}, suffix="_labelled")
    labels = given.pairs(PairColumns(), LabelOptions())
    if not labels.labels.targets:
        raise labels.table.missing("no label column", "--labelled takes what label.html saved.")
    return labels


def _pairs_in_corpus(given: CorpusTable, corpus: Corpus, matcher: Matcher) -> Rows:
    """Those that `mine` would find, as written."""
    engine = given.table.engine
    nodes = matcher.nodes(corpus)
    ends = np.unique(np.sort(matcher.near(nodes, nodes, itself=True)[ENDS].to_numpy()), axis=0)
    numbered = pd.DataFrame(ends, columns=ENDS).assign(row=range(len(ends)))
    pairs = engine.upload(numbered, dict.fromkeys(numbered, "bigint"))
    known = engine.cast(given.known(corpus), id="string")
    for n in "12":
        named = {f"node{n}": "number", f"id{n}": "id", f"text{n}": "written"}
        pairs = engine.join(pairs, engine.select(known, **named), f"node{n}")
    return pairs


def _open_rows(
    engine: Engine, cleaned: Rows, labelled: Sequence[PairTable], scorer: Scorer
) -> Integers:
    """The first row of each distinct pair of different texts that has no label."""

    def keyed(batch: pd.DataFrame) -> pd.DataFrame:
        both = batch[["text1", "text2"]].to_numpy()
        return batch.assign(pair=[b"".join(sorted(map(key_of, texts))) for texts in both])

    def readable(batch: pd.DataFrame) -> pd.DataFrame:
        is_short = batch[["written1", "written2"]].map(len).max(axis=1) <= LONGEST_TEXT
        return keyed(batch[is_short & (batch["text1"] != batch["text2"])])

    schema = ROW | {"pair": "binary"}
    pairs = engine.group(
        engine.map(engine.where(cleaned, "status", [OK]), readable, schema), "pair", row="min"
    )
    for table in labelled:
        rows = clean_pairs(
            engine, engine.select(table.rows, "row", "text1", "text2", "paraphrase"), scorer.rewrite
        )
        pairs = engine.join(
            pairs, engine.map(rows, lambda b: keyed(b.dropna()), schema), "pair", "anti"
        )
    return np.sort(engine.collect(engine.select(pairs, "row"))["row"])


def _shortage(found: int, count: int, lowest: float, *, is_corpus: bool) -> str:
    advice = f" A lower --min-similarity than {lowest:g} finds more." if is_corpus else ""
    few = f"only {found:,}" if found else "none"
    return (
        f"{count:,} pairs were asked for, and {few} can be suggested: distinct "
        "ones without a label, of two different texts of up to "
        f"{LONGEST_TEXT:,} characters.{advice}"
    )


def _next_command(job: SuggestJob) -> str:
    """With the options that a model of the same parts needs."""
    values = values_of(job)
    words = ["paraspark train --input", "FOLDER" if job.suggestion.labelled else "labels.csv"]
    words += ["--output trained", *(["--mask"] if job.scoring.reading.mask else [])]
    words += (
        f"{flag(n)} {pasted(values[n])}"
        for n in ("language", "effort", "cache", "models")
        if values[n]
    )
    return " ".join(words)


def _write(pairs: pd.DataFrame, command: str, needed: Mapping[str, int], run: Run) -> None:
    storage, folder = run.engine.storage, run.writer.folder
    rows = pairs.assign(label=None)[list(Suggestion._fields)].to_numpy()
    suggestions = [Suggestion(*row) for row in rows]
    with storage.new_file(f"{folder}/{SPREADSHEET}") as path:
        write_spreadsheet(path, Suggestion._fields, map(Suggestion.cells, suggestions))
    storage.write_text(f"{folder}/{PAGE}", labelling.page(suggestions, command, needed))
    run.writer.write("pairs", run.engine.upload(pairs, DRAWN | {"probability": "double"}))
