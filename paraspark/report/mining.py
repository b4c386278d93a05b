"""The sections of a report on a mined corpus."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from paraspark.core.digests import digest_of_value
from paraspark.io.spreadsheet import guarded
from paraspark.io.subsets import Subsets
from paraspark.report import plots
from paraspark.report.page import Figure, Listing, Remark, Section
from paraspark.report.passages import SHOWN_CHARACTERS, Passage, marked_pair, passage

STEPS = 100
SHOWN_PAIRS = 20
SHOWN_DELETIONS = 2_000
VERDICTS = {True: "Paraphrase", False: "No paraphrase", None: "Not judged"}
SIZES = {"2": 2, "3": 3, "4": 4, "5–9": 5, "10–99": 10, "100–999": 100, "1,000+": 1000}


class Deletions(TypedDict):
    """Of the `deleted` rows, `labelled` have a label, as their representative has. Of those,
    `crossing` have another label than it. This run deletes the `spared`, and keeps the `added`."""

    cut: float
    deleted: int
    spared: int
    added: int
    labelled: int
    crossing: int
    crossing_share: float | None


class Cut(NamedTuple):
    """`cosine` is the plain cut on similarity that deletes about as many."""

    own: Deletions
    cosine: Deletions | None

    def as_json(self, option: str) -> dict[str, Any]:
        """`option` is the one that sets this cut."""
        cosine = {"cosine": _named(self.cosine, "min_similarity")} if self.cosine else {}
        return _named(self.own, option) | cosine


def _named(deletions: Deletions, option: str) -> dict[str, Any]:
    return {option if name == "cut" else name: value for name, value in deletions.items()}


class Settings(NamedTuple):
    """Without a model's `threshold`, the `lowest` similarity decides. `ids` is the name of their
    column, and `keep` has those that `--keep` names."""

    threshold: float | None
    lowest: float
    label: str | None
    ids: str | None
    keep: Collection[str]


class Group(NamedTuple):
    size: int
    id: str
    text: str
    examples: Sequence[str]


class Example(NamedTuple):
    """Two rows, of which the second is the one that a match deletes."""

    kept_id: str
    kept: str
    id: str
    text: str
    similarity: float
    probability: float | None
    reasons: str | None = None


class Row(NamedTuple):
    """Only the input's own rows have a `place` in their `file`, and `others`: its other columns."""

    id: str
    text: Passage
    place: int | None = None
    file: str | None = None
    others: Mapping[str, str] | None = None


class Deletion(NamedTuple):
    gone: Row
    kept: Row
    score: float

    @property
    def cell(self) -> str:
        """Its id, for a spreadsheet."""
        return guarded(self.gone.id)


class Deleted(NamedTuple):
    """The table in which rows are ticked. `kept` has the cells that keep.csv starts with."""

    rows: Sequence[Deletion]
    measure: str
    unit: str
    kept: Sequence[str]

    @property
    def digest(self) -> str:
        return digest_of_value([[each.gone.id, each.gone.text.pieces] for each in self.rows])[:24]


class Files(NamedTuple):
    kept: str
    removed: str


class Review(NamedTuple):
    """`steps` counts pairs by `is_paraphrase` and by `step`, their similarity in hundredths.
    `by_size` counts groups. Of the `deleted`, the `weakest` are shown. The examples are the
    `nearest` misses, and deletions that are `crossing` a label."""

    steps: Sequence[Any]
    by_size: Mapping[int, int]
    deleted: int
    weakest: Sequence[Deletion]
    nearest: Sequence[Example]
    largest: Sequence[Group]
    crossing: Sequence[Example]


def summary(
    facts: Mapping[str, Any], metrics: Mapping[str, Any], names: Sequence[str]
) -> list[str]:
    """The last line is about the search."""
    rows, mined = facts["rows"]["in"], facts["mined"]
    repeated = "a text of the other corpus" if "against" in facts else "another row"
    share = mined["duplicates"] / max(rows, 1)
    lines = [
        f"{mined['duplicates']:,} of {rows:,} rows ({share:.1%}) are duplicates of {repeated}, "
        f"in {mined['groups']:,} groups. {rows - mined['duplicates']:,} rows remain. "
        f"{mined['matches']:,} of {mined['candidates']:,} candidate pairs are matches."
    ]
    if model := facts["models"].get("classifier"):
        lines[0] += (
            f" {model['name']} decided, at --effort {model['effort']} and --threshold "
            f"{model['threshold']:.3g}."
        )
    if names[1:]:
        lines.append(f"Rows count as duplicates only if they agree in all of: {', '.join(names)}.")
    if store := facts.get("store"):
        lines.append(
            f"{store['added']:,} rows are new to the store, which now has {store['rows']:,}, with "
            f"{store['representatives']:,} representatives."
        )
    if metrics.get("labelled"):
        cosine = metrics.get("cosine", {})
        lines.append(
            f"{metrics['crossing']:,} of {metrics['labelled']:,} labelled deletions "
            f"({metrics['crossing_share']:.1%}) have another {metrics['label']} than their "
            "representative."
        )
        if cosine.get("labelled"):
            lines[-1] += (
                f" A plain cosine cut at {cosine['min_similarity']:g} deletes "
                f"{cosine['deleted']:,} rows, and {cosine['crossing_share']:.1%} of those do."
            )
    if store and not store["added"]:
        return [*lines, "Nothing was searched: these results are the store's."]
    return [*lines, _search(facts["search"])]


def _search(search: Mapping[str, Any]) -> str:
    if search["exact"]:
        return "Every text was compared with every other."
    recall = "unknown" if search["search_recall"] is None else f"{search['search_recall']:.3f}"
    return (
        f"Search recall {recall}: that share of the {search['sample_pairs']:,} similar pairs in a "
        f"sample was found. Each text searched {search['clusters_searched']:,} of "
        f"{search['clusters']:,} clusters."
    )


def sections(
    lines: Sequence[str], review: Review, cuts: Sequence[Cut], asked: Settings, files: Subsets
) -> list[Section]:
    """`lines` are the `summary`."""
    found = [Section("What will be deleted", [*lines[:-1], Files(files.kept, files.removed)])]
    if review.weakest:
        found.append(_deletions(review, asked, files.unit))
    if review.crossing:
        title = f"Deletions with another {asked.label}"
        caption = f"Up to {SHOWN_PAIRS}, the surest first. Either the model or a label is wrong."
        found.append(Section(title, [_listing(review.crossing, "Deleted", caption)]))
    if review.nearest:
        advice = "These came closest to being deleted. If they should go, lower --threshold."
        found.append(Section("The nearest misses", [advice, _listing(review.nearest, "Also kept")]))
    if review.largest:
        found.append(
            Section("The largest groups", [_groups(review.largest), _sizes(review.by_size)])
        )
    caution = (
        f"The model checked only rows with a similarity of {asked.lowest:g} or more. Similarity "
        "says how close two texts are in subject, and probability how sure the model is that they "
        "say the same. To find freer rewordings, lower --min-similarity."
    )
    figures = [_similarities(review.steps, asked.lowest)] if review.steps else []
    return [*found, _thresholds(cuts, asked), Section("The search", [lines[-1], caution, *figures])]


def _deletions(review: Review, asked: Settings, unit: str) -> Section:
    option = "--min-similarity" if asked.threshold is None else "--threshold"
    shown = f"These are the {len(review.weakest):,} least sure of {review.deleted:,} deletions"
    ids = (
        f"a row's value in the column {asked.ids}"
        if asked.ids
        else "a row's place among the rows of data, counted from 0"
    )
    where = "a spreadsheet shows it" if unit == "row" else "it starts in the file"
    advice = (
        f"{shown if len(review.weakest) < review.deleted else 'Every deletion is here'}, with the "
        f"weakest merges first. Tick a row to keep it, or raise {option} if many are wrong. "
        f"An id is {ids}. Under it stands the {unit} in which {where}."
    )
    measure = "Similarity" if asked.threshold is None else "Probability"
    kept = sorted(map(guarded, asked.keep))
    return Section("Review the deletions", [advice, Deleted(review.weakest, measure, unit, kept)])


def _listing(examples: Sequence[Example], second: str, caption: str = "") -> Listing:
    """Without the columns that no example fills."""
    headers = "Id", "Kept", "Id", second, "Similarity", "Probability", "Reasons"
    rows = []
    for each in examples:
        kept, text = marked_pair(each.kept, each.text)
        ids = each.kept_id[:SHOWN_CHARACTERS], each.id[:SHOWN_CHARACTERS]
        reasons = Remark(each.reasons) if each.reasons else None
        rows.append([ids[0], kept, ids[1], text, each.similarity, each.probability, reasons])
    filled = [place for place in range(len(headers)) if any(row[place] is not None for row in rows)]
    return Listing(
        [headers[p] for p in filled], [[row[p] for p in filled] for row in rows], caption
    )


def _similarities(steps: Sequence[Any], lowest: float) -> Figure:
    first = min(int(lowest * STEPS), STEPS - 1)
    counts: dict[str, Any] = {}
    for verdict, name in VERDICTS.items():
        if rows := [row for row in steps if row["is_paraphrase"] is verdict]:
            places = [max(row["step"] - first, 0) for row in rows]
            counts[name] = np.bincount(places, [row["count"] for row in rows], STEPS - first)
    caption = "Candidate pairs by similarity"
    return plots.histogram(counts, caption, x="Similarity", y="Pairs", start=first / STEPS)


def _sizes(by_size: Mapping[int, int]) -> Figure:
    places = np.searchsorted(list(SIZES.values()), list(by_size), side="right") - 1
    counts = np.bincount(places, list(by_size.values()), len(SIZES)).astype(int).tolist()
    return plots.bars(
        list(SIZES), {"": counts}, "Groups by size", x="Rows in the group", y="Groups"
    )


def _groups(groups: Sequence[Group]) -> Listing:
    rows: list[list[Any]] = []
    for group in groups:
        for number, example in enumerate(group.examples):
            head = [group.size, group.id[:SHOWN_CHARACTERS], passage(group.text)]
            rows.append([*(["", "", ""] if number else head), marked_pair(group.text, example)[1]])
    caption = "Words that differ from the representative's are marked."
    return Listing(["Rows", "Id", "Representative", "Some of its duplicates"], rows, caption)


def _thresholds(cuts: Sequence[Cut], asked: Settings) -> Section:
    threshold = asked.threshold
    option = "--min-similarity" if threshold is None else "--threshold"
    own = asked.lowest if threshold is None else threshold
    steps = [cut.own["cut"] for cut in cuts]
    deleted = {"Rows deleted": (steps, [cut.own["deleted"] for cut in cuts])}
    blocks: list[str | Listing | Figure] = [
        "An estimate from this run's pairs. A run with another cut may search for others too, "
        "so run again with the one that you choose. A higher threshold can delete a few other "
        "rows: those that repeat a row that it now keeps.",
        plots.steps(deleted, f"Rows deleted against {option}", x=option, y="Rows", mark=own),
    ]
    headers = [option, "Rows deleted", "Deleted now, kept then", "Kept now, deleted then"]
    rows: list[list[Any]] = [
        [at["cut"], at["deleted"], at["spared"], at["added"]] for at, _ in cuts
    ]
    if label := asked.label:
        shares = {
            "Model" if threshold is not None else "Cosine": (
                steps,
                [_share(cut.own) for cut in cuts],
            )
        }
        headers.append(f"With another {label}")
        for row, cut in zip(rows, cuts, strict=True):
            row.append(_crossing(cut.own))
            row += (
                [cut.cosine["cut"], cut.cosine["deleted"], _crossing(cut.cosine)]
                if cut.cosine
                else []
            )
        if threshold is not None:
            shares["A cosine cut that deletes as many"] = (
                steps,
                [_share(cut.cosine) for cut in cuts],
            )
            headers += ["Plain cosine cut", "Its rows deleted", f"With another {label}"]
        caption = f"Deletions whose representative has another {label}"
        blocks.append(plots.steps(shares, caption, x=option, y="Per cent", mark=own))
    for row in rows:
        row[0] = f"{row[0]:.4g}" + (" (this run)" if row[0] == own else "")
    return Section(f"Rows deleted against {option}", [*blocks, Listing(headers, rows)])


def _share(deletions: Deletions | None) -> float:
    share = deletions and deletions["crossing_share"]
    return 100 * share if isinstance(share, float) else float("nan")


def _crossing(deletions: Deletions) -> str:
    share = deletions["crossing_share"]
    return "–" if share is None else f"{deletions['crossing']:,} ({share:.1%})"
