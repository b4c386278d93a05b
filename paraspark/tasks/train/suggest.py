"""The suggest job: a spreadsheet and a page of the pairs that are most worth labelling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError, pasted
from paraspark.core.options import flag, values_of
from paraspark.engine.base import Engine, Rows
from paraspark.engine.cache import key_of
from paraspark.engine.pairs import ROW, Pairs, clean_pairs
from paraspark.engine.search.centres import Integers
from paraspark.engine.texts import ENCODED, on_workers
from paraspark.io.columns import USUAL_PAIRS
from paraspark.io.inputs import USUAL_PAIR_NAMES, Input
from paraspark.io.options import InputOptions, LabelOptions, PairColumns
from paraspark.io.pairs import PairTable
from paraspark.io.row_text import USUAL_NAMES
from paraspark.io.spreadsheet import DOUBT, RANDOM, Suggestion, write_spreadsheet
from paraspark.legacy.scorer import VoteScorer
from paraspark.model.fields import readable
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import OK
from paraspark.report import labelling
from paraspark.tasks.corpus import Corpus, CorpusTable
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.mine.inputs import corpus_in, read_corpus
from paraspark.tasks.mine.matching import ENDS, Matcher
from paraspark.tasks.train.choosing import most_telling, shortlist
from paraspark.tasks.train.features import collect_features
from paraspark.tasks.train.method import open_start
from paraspark.tasks.train.options import SuggestJob

SPREADSHEET = "suggestions.csv"
PAGE = "label.html"
# The driver holds the features of so many, drawn at random.
POOL = 20_000
LONGEST_TEXT = 5_000  # In characters. Nobody would read more for one label.
SHOWN = ("written1", "written2", "id1", "id2")


def main(job: SuggestJob, run: Run) -> Outcome:
    engine, count, facts = run.engine, job.suggestion.count, Facts()
    given, earlier = _pairs_or_corpus(run.input, job), _earlier_labels(run.second_input)
    scorer = on_workers(engine, open_start(job.scoring, engine.progress, engine.storage))
    if isinstance(given, PairTable):
        ids = given.table.texts(id1=given.ids, id2=given.ids)
        candidates, texts = (
            engine.join(engine.select(given.rows, "row", "text1", "text2"), ids, "row"),
            None,
        )
    else:
        candidates, texts = _pairs_in_corpus(given, job, scorer, facts)
    shown = engine.select(candidates, *engine.types(candidates), written1="text1", written2="text2")
    cleaned = clean_pairs(engine, shown, scorer.rewrite)
    if isinstance(given, PairTable):
        facts["rows"] = count_rows(
            given.table, engine.tally(cleaned, "status"), job.target.max_unscored
        )

    with engine.progress.stage("sample"):
        labelled = [
            each for each in (given, earlier) if isinstance(each, PairTable) and each.labels.targets
        ]
        rows = _open_rows(engine, cleaned, labelled, scorer)
        pool = np.random.default_rng(job.work.seed).permutation(rows)[:POOL]
    if len(rows) < count:
        shortage = _shortage(len(rows), job, is_corpus=isinstance(given, CorpusTable))
        if not len(rows):
            raise UserError(shortage)
        engine.progress.warn(shortage)
    cleaned = engine.keep(engine.where(cleaned, "row", pool))
    if texts is None:
        pairs = Pairs.of(engine, cleaned, scorer, len(pool))
    else:
        pairs = Pairs(engine, engine.select(cleaned, "row", "text1", "text2"), texts, len(pool))
    chosen = _chosen(pairs, scorer, count, job.work.seed)
    shown = engine.collect(
        engine.select(engine.where(cleaned, "row", chosen["row"]), "row", *SHOWN)
    )
    chosen = chosen.merge(shown, on="row").rename(
        columns={"written1": "text1", "written2": "text2"}
    )
    suggestions = [
        Suggestion(*row) for row in chosen.assign(label=None)[list(Suggestion._fields)].to_numpy()
    ]

    with engine.progress.stage("write"):
        _write(suggestions, chosen, command := _next_command(job), run)
    facts |= {"texts": dict(engine.counts), "models": scorer.about()}
    summary = labelling.summary(suggestions, len(pool), len(rows))
    beside = " Put it in a FOLDER with the earlier labels." if earlier else ""
    summary.append(
        f"Open {job.target.output}/{PAGE}, or fill in the label column of a copy of {SPREADSHEET} "
        f"with yes or no.{beside} Then: {command}"
    )
    sections = labelling.sections(summary, suggestions, list(chosen["probability"]))
    return Outcome("Pairs to label", facts, sections, summary="\n".join(summary))


def _pairs_or_corpus(given: Input, job: SuggestJob) -> PairTable | CorpusTable:
    """Unless a column is named, it is pairs if two columns have the usual names for that."""
    columns, labels = job.columns, job.labels
    if columns.text1 or columns.text2 or labels.label:
        return given.pairs(columns, labels)
    if columns.text:
        return read_corpus(given, job.as_mining())
    table = given.read([columns.id], [*USUAL_NAMES, *USUAL_PAIR_NAMES], whole_rows=True)
    if any(table.find([first]) and table.find([second]) for first, second in USUAL_PAIRS):
        pairs = PairTable.of(table, columns, labels)
        given.record_texts(table.names[pairs.first], table.names[pairs.second])
        return pairs
    try:
        corpus = corpus_in(table, job.as_mining())
    except UserError as error:
        raise UserError(f"{error} For pairs, name --text1 and --text2.") from None
    given.record_texts(*corpus.names)
    return corpus


def _earlier_labels(given: Input | None) -> PairTable | None:
    """Options about the input's layout don't apply to them."""
    if given is None:
        return None
    given = replace(given, options=InputOptions(), readings={}, suffix="_labelled")
    labels = given.pairs(PairColumns(), LabelOptions())
    if not labels.labels.targets:
        raise labels.table.missing("no label column", "--labelled takes what label.html saved.")
    return labels


def _pairs_in_corpus(
    given: CorpusTable, job: SuggestJob, scorer: Scorer, facts: Facts
) -> tuple[Rows, Rows]:
    """Those that `mine` would find, as written, and the encoded texts. It adds to the `facts`."""
    engine = given.table.engine
    with engine.progress.stage("fold copies"):
        corpus = Corpus.of(engine, replace(given, flat=readable).numbered(), scorer)
        facts["rows"] = count_rows(given.table, corpus.statuses, job.target.max_unscored)
    matcher = Matcher(engine, scorer, job.as_mining(), job.work.seed)
    nodes = matcher.nodes(corpus)
    ends = np.unique(np.sort(matcher.near(nodes, nodes, itself=True)[ENDS].to_numpy()), axis=0)
    facts["search"] = matcher.summary()
    numbered = pd.DataFrame(ends, columns=ENDS).assign(row=range(len(ends)))
    pairs = engine.upload(numbered, dict.fromkeys(numbered, "bigint"))
    known = engine.cast(given.known(corpus), id="string")
    for n in "12":
        named = {f"node{n}": "number", f"id{n}": "id", f"text{n}": "written"}
        pairs = engine.join(pairs, engine.select(known, **named), f"node{n}")
    return pairs, engine.select(nodes.rows, "text", *ENCODED)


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


def _chosen(pairs: Pairs, scorer: VoteScorer, count: int, seed: int) -> pd.DataFrame:
    """`row`, `chosen_by` and `probability`, shuffled. The features make a shortlist, and only that
    goes to the judge."""
    assert scorer.model
    vote, progress = scorer.model.vote, pairs.engine.progress
    with progress.stage("compute features", f"{pairs.count:,} open pairs"):
        rows, (features,) = collect_features(pairs, scorer)
        by_chance, doubtful = shortlist(vote, features, count, seed)
    places = np.sort(np.r_[by_chance, doubtful])
    rows, features, is_random = rows[places], features[places], np.isin(places, by_chance)
    if scorer.network:
        _, (features,) = collect_features(pairs.among(rows).with_verdict(scorer), scorer)
    with progress.stage("choose"):
        rest = np.flatnonzero(~is_random)
        best = rest[most_telling(vote, features[rest], count - len(by_chance))]
        chosen = np.random.default_rng(seed).permutation(np.r_[np.flatnonzero(is_random), best])
    how, probabilities = (
        np.where(is_random[chosen], RANDOM, DOUBT),
        vote.probabilities(features[chosen]),
    )
    return pd.DataFrame({"row": rows[chosen], "chosen_by": how, "probability": probabilities})


def _shortage(found: int, job: SuggestJob, *, is_corpus: bool) -> str:
    lowest = job.as_mining().lowest_similarity
    advice = f" A lower --min-similarity than {lowest:g} finds more." if is_corpus else ""
    few = f"only {found:,}" if found else "none"
    return (
        f"{job.suggestion.count:,} pairs were asked for, and {few} can be suggested: distinct "
        "ones without a label, of two different texts of up to "
        f"{LONGEST_TEXT:,} characters.{advice}"
    )


def _next_command(job: SuggestJob) -> str:
    """With the options that shape what a model reads."""
    values = values_of(job)
    words = ["paraspark train --input", "FOLDER" if job.suggestion.labelled else "labels.csv"]
    words += ["--output trained", *(["--mask"] if job.scoring.reading.mask else [])]
    words += (
        f"{flag(n)} {pasted(values[n])}" for n in ("language", "effort", "cache") if values[n]
    )
    return " ".join(words)


def _write(suggestions: list[Suggestion], chosen: pd.DataFrame, command: str, run: Run) -> None:
    storage, folder = run.engine.storage, run.writer.folder
    with storage.new_file(f"{folder}/{SPREADSHEET}") as path:
        write_spreadsheet(path, Suggestion._fields, map(Suggestion.cells, suggestions))
    storage.write_text(f"{folder}/{PAGE}", labelling.page(suggestions, command))
    schema = {name: "string" for name in Suggestion._fields if name != "label"}
    run.writer.write("pairs", run.engine.upload(chosen, schema | {"probability": "double"}))
