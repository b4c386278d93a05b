"""The suggest job: a spreadsheet and a page of the pairs that are most worth labelling."""

from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from paraspark.errors import UserError, pasted
from paraspark.formats.spreadsheet import write_spreadsheet
from paraspark.formats.suggestions import Suggestion
from paraspark.legacy.starting import open_start
from paraspark.model.scorer import Scorer
from paraspark.options.jobs import SuggestJob
from paraspark.options.models import STARTING_MODEL
from paraspark.options.values import flag, values_of
from paraspark.pipelines import suggest as pipeline
from paraspark.pipelines.mining.matching import Matcher
from paraspark.pipelines.suggest import Candidates, Suggested
from paraspark.report import labelling
from paraspark.runs.facts import Facts, count_rows
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.model_files import local_model, resolved_model
from paraspark.runs.publishing import Outcome
from paraspark.runtime.portable import from_arrow
from paraspark.steps.corpus import Corpus, Folding
from paraspark.steps.shipped_model import on_executors
from paraspark.tables.corpus import CorpusTable
from paraspark.tables.pairs import PairTable

SPREADSHEET = "suggestions.csv"
PAGE = "label.html"


def main(job: SuggestJob) -> None:
    resolved = resolved_model(job.scoring) | {"model": job.scoring.model or STARTING_MODEL}
    execute(job, _suggest, resolved=resolved, against=job.suggestion.labelled)


def _suggest(job: SuggestJob, run: Run) -> Outcome:
    work, given = run.work, run.inputs.pairs_or_corpus(job)
    earlier = run.inputs.earlier_labels()
    scorer = open_start(job.scoring, work.progress, partial(local_model, run.storage))
    scorer = on_executors(scorer, work.spark)
    if isinstance(given, PairTable):
        candidates, facts = _of_pairs(given, job, scorer)
    else:
        candidates, facts = _of_corpus(given, job, scorer, run)
    labelled = [
        pipeline.labelled_keys(table, scorer)
        for table in (given, earlier)
        if isinstance(table, PairTable) and table.labels.targets
    ]
    count = job.suggestion.count
    suggested = pipeline.suggest(
        candidates, labelled, scorer=scorer, count=count, seed=job.work.seed, work=work
    )
    if suggested.open < count:
        shortage = _shortage(suggested.open, job, is_corpus=isinstance(given, CorpusTable))
        if not suggested.open:
            raise UserError(shortage)
        work.progress.warn(shortage)
    with work.progress.stage("write"):
        _write(suggested, command := _next_command(job), run)
    facts["texts"] = suggested.texts | facts.get("texts", suggested.texts)
    facts["models"] = scorer.about()
    summary = labelling.summary(suggested.suggestions, suggested.pool, suggested.open)
    beside = " Put it in a FOLDER with the earlier labels." * bool(earlier)
    summary.append(
        f"Open {job.target.output}/{PAGE}, or fill in the label column of a copy of {SPREADSHEET} "
        f"with yes or no.{beside} Then: {command}"
    )
    sections = labelling.sections(summary, suggested.suggestions, suggested.probabilities)
    return Outcome("Pairs to label", facts, sections, summary="\n".join(summary))


def _of_pairs(given: PairTable, job: SuggestJob, scorer: Scorer) -> tuple[Candidates, Facts]:
    rows = count_rows(given.table, _statuses(given.pairs()), job.target.max_unscored)
    return pipeline.pairs_in_table(given, scorer), Facts(rows=rows)


def _of_corpus(
    given: CorpusTable, job: SuggestJob, scorer: Scorer, run: Run
) -> tuple[Candidates, Facts]:
    work = run.work
    with work.progress.stage("fold copies"):
        read = work.scratch.keep(Folding.of(scorer).read(given.numbered()))
        rows = count_rows(given.table, _statuses(read), job.target.max_unscored)
    matcher = Matcher(scorer, job.as_mining(), work, seed=job.work.seed)
    corpus = Corpus.of(read, work.scratch)
    candidates = pipeline.pairs_in_corpus(corpus, matcher, given.table.count)
    return candidates, Facts(rows=rows, texts=matcher.texts, search=matcher.summary())


def _statuses(rows: DataFrame) -> dict[str, int]:
    return dict(rows.groupBy("status").count().collect())


def _shortage(found: int, job: SuggestJob, *, is_corpus: bool) -> str:
    lowest = job.as_mining().lowest_similarity
    advice = f" A lower --min-similarity than {lowest:g} finds more." * is_corpus
    few = f"only {found:,}" if found else "none"
    return (
        f"{job.suggestion.count:,} pairs were asked for, and {few} can be suggested: distinct "
        "ones without a label, of two different texts of up to "
        f"{pipeline.LONGEST_TEXT:,} characters.{advice}"
    )


def _next_command(job: SuggestJob) -> str:
    """With the options that shape what a model reads."""
    values = values_of(job)
    words = ["paraspark train --input", "FOLDER" if job.suggestion.labelled else "labels.csv"]
    words += ["--output trained", *["--mask"] * job.scoring.reading.mask]
    words += (
        f"{flag(n)} {pasted(values[n])}" for n in ("language", "effort", "cache") if values[n]
    )
    return " ".join(words)


def _write(suggested: Suggested, command: str, run: Run) -> None:
    suggestions, folder = suggested.suggestions, run.writer.folder
    with run.storage.new_file(f"{folder}/{SPREADSHEET}") as path:
        write_spreadsheet(path, Suggestion._fields, map(Suggestion.cells, suggestions))
    run.storage.write_text(f"{folder}/{PAGE}", labelling.page(suggestions, command))
    names = [name for name in Suggestion._fields if name != "label"]
    columns = {n: pa.array([getattr(s, n) for s in suggestions], pa.string()) for n in names}
    table = pa.table(columns | {"probability": suggested.probabilities})
    run.writer.write("pairs", from_arrow(run.work.spark, table).coalesce(1))
