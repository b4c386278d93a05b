"""Documents, matched by their sentences. A `holder` is a document in which another's are found."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd
import regex

from paraspark.engine.base import Rows
from paraspark.engine.cache import TEXTS_PER_TASK
from paraspark.model.fields import BREAK, readable
from paraspark.model.scorer import Rewrite
from paraspark.model.text.normalise import WORD
from paraspark.model.text.sentences import sentence_spans
from paraspark.model.text.status import OK
from paraspark.tasks.corpus import Corpus, first_of_each, hash_of
from paraspark.tasks.mine.grouping import Findings, Policy, placed_by
from paraspark.tasks.mine.matching import ENDS, Matcher, Nodes, at_threshold
from paraspark.tasks.mine.turns import representatives

LONGEST_DOCUMENT = 1_000_000
# A sentence's number is its document's, and then in these bits where it starts.
START_BITS = 20
ALL = 1 - 1e-9  # As a share of a document's characters.
SIGN = regex.compile(r"[\p{L}\p{N}\p{S}]")
FEW_WORDS = 2
LONGEST_COURTESY = 200
MESSAGE = "The shop is open."
OFFSETS = ("start1", "end1", "start2", "end2")
BOTH = ["document", "holder"]
AS_LINK = {"document": "weaker", "holder": "stronger"}
SENTENCE = dict.fromkeys(("number", "document", "scope", "length", "total"), "bigint")
SENTENCE |= {"rank": "double", "written": "string"}


def by_passages(
    matcher: Matcher,
    corpora: Sequence[Corpus],
    known: Sequence[Rows],
    language: str | None,
    *,
    in_one: bool = False,
) -> Policy:
    """Within one corpus, or against a second. There a row's sentences may be in any documents,
    unless they must be `in_one`."""
    engine, corpus, itself = matcher.engine, corpora[0], len(corpora) == 1
    if not itself and (count := corpora[1].rows["too_long"].sum()):
        engine.progress.warn(
            f"{count:,} row(s) of --against have over {LONGEST_DOCUMENT:,} characters, so they are "
            "not searched. The job leaks searches texts of any length."
        )
    with engine.progress.stage("split into sentences"):
        split = [_sentences(matcher, each, language) for each in corpora]
    own, theirs = split[0], split[-1]
    edges, nodes = _matches_within(matcher, own) if itself else matcher.matches_in(own, theirs)

    ours, places = nodes.rows_of(own), _places(theirs)
    asking = ours[["number", "document", "length", "total"]].assign(node1=ours["node"])
    met = asking.merge(edges if itself else edges.assign(flipped=False), on="node1")
    labels = np.concatenate([each.rows["label"] for each in corpora])
    texts = engine.concat(*(engine.select(each.texts, "number", "written") for each in split))

    def at(threshold: float | None) -> Findings:
        found = at_threshold(met, threshold)
        held = _held(found, places, matcher.search.neighbours, corpus if itself else None)
        if in_one:
            links = _cuts(held, BOTH).rename(columns=AS_LINK)
            links = links.sort_values(["score", "stronger"], ascending=[False, True])
            merges = links[links["share"] >= ALL].drop_duplicates("weaker")
        else:
            links, merges = _in_one(held, corpus) if itself else _anywhere(found, held)
        merges = merges[["weaker", "stronger"]].merge(_means(held), on=["weaker", "stronger"])
        listed = _occurrences(found, places, merges)
        placed = placed_by(corpus.placed.merge(_shares(ours, listed), on="number"), merges)
        pairs = _pairs(listed, split, itself=itself)
        return Findings(pairs, matcher.details, links, placed, known[0], known[-1], labels, texts)

    return at


def _sentences(matcher: Matcher, corpus: Corpus, language: str | None) -> Corpus:
    """Its rows have their `document`, their `length`, and the `total` of those in the document."""

    def split(batch: pd.DataFrame) -> pd.DataFrame:
        rows, says = [], cache(lambda sentence: _says_something(sentence, clean))
        for document, scope, rank, written in batch.itertuples(index=False):
            found = list(_passages(written, scope, language))
            found = [each for each in found if says(each[1])] or found
            total = sum(len(text) for _, text, _ in found)
            rows += [
                (document << START_BITS | start, document, own_scope, len(text), total, rank, text)
                for start, text, own_scope in found
            ]
        return pd.DataFrame(rows, columns=list(SENTENCE))

    engine, count, clean = matcher.engine, len(corpus.rows), matcher.scorer.rewrite or str
    documents = engine.where(corpus.texts, "status", [OK])
    documents = engine.select(documents, "number", "scope", "rank", text="written")
    (spread,) = engine.chunks(documents, count, 1, TEXTS_PER_TASK)
    sentences = Corpus.of(engine, engine.map(spread, split, SENTENCE), matcher.scorer)
    engine.admit(len(sentences.rows) - count)
    return sentences


def _passages(written: str, scope: int, language: str | None) -> Iterator[tuple[int, str, int]]:
    """Each sentence, where it starts in the readable text, and the scope in which it can match:
    its own field and, for a word or two such as "Yes.", the sentences that lead up to it."""
    offset, fields = 0, written.split(BREAK)
    for number, field in enumerate(filter(None, map(readable, fields))):
        base = hash_of(str(scope), str(number)) if fields[1:] else scope
        before = None
        for start, end in sentence_spans(field, language):
            text = field[start:end]
            is_short = len(text.split(maxsplit=FEW_WORDS)) <= FEW_WORDS
            own = before if is_short and before is not None else base
            yield offset + start, text, own
            before = hash_of(str(own), *WORD.findall(text.casefold()))
        offset += len(field) + 1


def _says_something(sentence: str, clean: Rewrite) -> bool:
    """It is no rule across the page, and no greeting or sign-off that the model would drop."""
    if len(sentence) > LONGEST_COURTESY:
        return True
    around = f"{sentence}\n{MESSAGE}", f"{MESSAGE}\n{sentence}"
    return bool(SIGN.search(sentence)) and clean(MESSAGE) not in map(clean, around)


def _matches_within(matcher: Matcher, sentences: Corpus) -> tuple[pd.DataFrame, Nodes]:
    """As `matches_in`. Each edge is there from both ends, and is `flipped` from the second."""
    nodes = matcher.nodes(sentences)
    edges = matcher.decide(matcher.near(nodes, nodes, itself=True), nodes, asking="both")
    copies = pd.DataFrame(dict.fromkeys(ENDS, nodes.about.index))
    copies = copies.assign(similarity=1.0, is_copy=True, flipped=False, **matcher.on_a_copy)
    edges = edges.assign(is_copy=False, flipped=False)[copies.columns]
    back = edges.assign(node1=edges["node2"], node2=edges["node1"], flipped=True)
    return pd.concat([edges, back, copies], ignore_index=True), nodes


def _places(sentences: Corpus) -> pd.DataFrame:
    """For each `node2` and `holder`: where it is first `there`, and the `part` of it that it
    makes."""
    rows = sentences.placed.rename(columns={"node": "node2", "document": "holder"})
    grouped = rows.assign(part=rows["length"] / rows["total"]).groupby(["node2", "holder", "rank"])
    return grouped.agg(there=("number", "min"), part=("part", "sum")).reset_index()


def _held(
    found: pd.DataFrame, places: pd.DataFrame, most: int, itself: Corpus | None
) -> pd.DataFrame:
    """`found` in each of a document's `most` promising holders. A sentence that a million documents
    have proposes only the strongest few, so the work stays in step with the input. It only breaks
    ties, or a long footer would crowd out the document that has the rest."""
    few = first_of_each(places, ["node2"], "rank", "holder", count=most + 1)
    few = few.assign(is_rare=few["node2"].map(places["node2"].value_counts()) <= most + 1)
    proposed = found[found["is_match"]].merge(few, on="node2")
    proposed = proposed[proposed["holder"] != proposed["document"]]
    proposed = proposed.assign(rare=proposed["length"] * proposed["is_rare"])
    sentences = proposed.groupby([*BOTH, "rank", "number"])[["rare", "length"]].max()
    sums = sentences.groupby([*BOTH, "rank"]).sum().reset_index()
    proposed = first_of_each(sums, ["document"], "-rare", "-length", "rank", "holder", count=most)[
        BOTH
    ]
    if itself:
        copies = itself.placed[["number", "node"]].query("number != node")
        proposed = pd.concat([proposed, copies.set_axis(BOTH, axis=1)]).drop_duplicates()
    return found.merge(proposed, on="document").merge(places, on=["node2", "holder"])


def _cuts(found: pd.DataFrame, of: list[str]) -> pd.DataFrame:
    """For each value of `of`: the highest `similarity` and `score` at which all of the document
    matches, or -1; and the `share` that did match."""
    by_sentence = found.groupby([*of, "number", "length", "total"])
    rows = by_sentence[["similarity", "score", "is_match"]].max().reset_index()
    for name in ("similarity", "score"):
        so_far = rows.sort_values(name, ascending=False).groupby(of)["length"].cumsum()
        rows[name] = rows[name].where(so_far.eq(rows["total"]), -1.0)
    rows["share"] = rows["length"] * rows["is_match"]
    cuts = rows.groupby(of).agg(
        {"similarity": "max", "score": "max", "share": "sum", "total": "max"}
    )
    return cuts.assign(share=cuts["share"] / cuts["total"]).reset_index()


def _anywhere(found: pd.DataFrame, held: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Links and merges. A row is matched if all of it is found, in any number of documents. Its
    representative is the one that has the most."""
    sentences = held[held["is_match"]].groupby([*BOTH, "number"])[["length", "score"]].max()
    parts = sentences.groupby(BOTH).agg({"length": "sum", "score": "mean"}).reset_index()
    holders = first_of_each(parts, ["document"], "-length", "-score", "holder")
    closest = first_of_each(found, ["document"], "-similarity", "-node2")
    closest = closest.assign(holder=closest["node2"] // 2**START_BITS)
    holders = pd.concat([holders[BOTH], closest[BOTH]]).drop_duplicates("document")
    links = _cuts(found, ["document"]).merge(holders, on="document")
    links = links.rename(columns=AS_LINK)
    return links, links[links["share"] >= ALL]


def _in_one(held: pd.DataFrame, corpus: Corpus) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Links and merges. An excerpt, whose holder says more, is weaker than any whole document."""
    matched = held[held["is_match"]].drop_duplicates([*BOTH, "node2"])
    back = matched.groupby(BOTH, as_index=False)["part"].sum()
    links = _cuts(held, BOTH).merge(back, on=BOTH, how="left")
    excerpts = links["document"][(links["share"] >= ALL) & (links["part"] < ALL)]
    rows = corpus.rows
    turns = np.argsort(np.lexsort((rows["number"], rows["rank"], rows["number"].isin(excerpts))))
    links = links.assign(turn=turns[links["document"]], choice=turns[links["holder"]])
    links = links.query("choice < turn").sort_values(["turn", "choice"]).rename(columns=AS_LINK)
    merging = links[links["share"] >= ALL]
    chosen = representatives(len(rows), merging)
    return links, merging[chosen[merging["weaker"]] == merging["stronger"]]


def _means(held: pd.DataFrame) -> pd.DataFrame:
    """`similarity` and `probability` over the sentences that a holder matches, by length."""
    names = ["similarity", "probability"]
    rows = held[held["is_match"]].groupby([*BOTH, "number"])[[*names, "length"]].max()
    sums = rows[names].mul(rows["length"], axis=0).groupby(BOTH).sum(min_count=1)
    return (
        sums.div(rows["length"].groupby(BOTH).sum(), axis=0).reset_index().rename(columns=AS_LINK)
    )


def _occurrences(found: pd.DataFrame, places: pd.DataFrame, merges: pd.DataFrame) -> pd.DataFrame:
    """`found` in one other document each: the row's representative, or else the earliest."""
    led = found.merge(merges[["weaker", "stronger"]].set_axis(BOTH, axis=1), on="document")
    led = led.merge(places, on=["node2", "holder"]).assign(is_led=True)
    earliest = found.merge(first_of_each(places, ["node2"], "holder", count=2), on="node2")
    earliest = earliest.query("holder != document").assign(is_led=False)
    both = pd.concat([led, earliest], ignore_index=True)
    return first_of_each(both, ["number", "node2"], "-is_led", "holder")


def _shares(sentences: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """By document: its `matched_share`, and whether a sentence of it was `truncated`."""
    is_matched = sentences["number"].isin(listed["number"][listed["is_match"]])
    rows = sentences.assign(matched=sentences["length"] * is_matched)
    sums = rows.groupby("document").agg({"matched": "sum", "total": "max", "truncated": "max"})
    shares = sums[["truncated"]].assign(matched_share=sums["matched"] / sums["total"])
    return shares.reset_index(names="number")


def _pairs(listed: pd.DataFrame, sentences: Sequence[Corpus], *, itself: bool) -> pd.DataFrame:
    """The passages come in the order in which they were judged, and each pair once."""
    here, there = listed["number"], listed["there"]
    flipped = listed["flipped"].mask(listed["is_copy"], there < here)
    pairs = listed.assign(at1=here.mask(flipped, there), at2=there.mask(flipped, here))
    pairs = pairs.assign(first_is_weaker=~flipped)
    if itself:
        pairs = first_of_each(pairs, ["at1", "at2"], "-is_led", "-document")
    lengths = pd.concat([each.rows.set_index("number")["length"] for each in sentences])
    for side in "12":
        document, start = divmod(pairs[f"at{side}"], 2**START_BITS)
        end = start + pairs[f"at{side}"].map(lengths)
        pairs = pairs.assign(
            **{f"number{side}": document, f"start{side}": start, f"end{side}": end}
        )
    return pairs.rename(columns=AS_LINK)
