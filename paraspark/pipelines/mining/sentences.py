"""The sentences of documents, and which of them match."""

from collections.abc import Iterator

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.model.text.sentences import sentence_spans
from paraspark.model.text.status import OK
from paraspark.pipelines.mining.matching import ENDS, Matcher, Nodes
from paraspark.runtime.capacity import tasks_for
from paraspark.steps.corpus import Corpus, Folding

LONGEST_DOCUMENT = 1_000_000
# A sentence's number is its document's, and then in these bits where it starts.
START_BITS = 20
DOCUMENTS_PER_TASK = 5_000
SENTENCE = (
    "number bigint, document bigint, scope bigint, weakness double, total int, written string"
)


def sentences_of(matcher: Matcher, corpus: Corpus, count: int, language: str | None) -> Corpus:
    """Its rows have their `document`, their `length`, and the `total` of those in the document."""

    def split(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            rows = []
            for document, scope, weakness, text in batch.itertuples(index=False):
                spans = sentence_spans(text, language)
                about = document, scope, weakness, sum(end - start for start, end in spans)
                rows += [(document << START_BITS | s, *about, text[s:end]) for s, end in spans]
            if rows:
                yield pd.DataFrame(rows)

    documents = corpus.rows.where(F.col("status") == OK)
    documents = documents.select("number", "scope", "weakness", "written")
    documents = documents.repartition(tasks_for(documents, count, DOCUMENTS_PER_TASK), "number")
    rows = documents.mapInPandas(split, SENTENCE).withColumn("length", F.length("written"))
    folding, scratch = Folding.of(matcher.scorer), matcher.work.scratch
    return Corpus.of(scratch.checkpoint(folding.read(rows)), scratch)


def matches_within(matcher: Matcher, sentences: Corpus) -> tuple[DataFrame, Nodes]:
    """As `matches_in`. Each edge is there from both ends, and is `flipped` from the second."""
    nodes = matcher.nodes(sentences.texts)
    decided = matcher.decide(matcher.near(nodes, nodes, itself=True), nodes, asking="both")
    edges = matcher.no_edges() if decided is None else decided
    back = edges.withColumns(
        {"node1": F.col("node2"), "node2": F.col("node1"), "flipped": F.lit(True)}
    )
    copies = nodes.rows.select("node", "node").toDF(*ENDS).withColumns(matcher.on_a_copy())
    copies = copies.withColumns({"similarity": F.lit(1.0), "is_copy": F.lit(True)})
    for more in (back, copies):
        edges = edges.unionByName(more, allowMissingColumns=True)
    return edges.fillna(False, ["flipped", "is_copy"]), nodes
