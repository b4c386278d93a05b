"""Which candidates are leaks, and of what kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW
from paraspark.engine.scoring import score_pairs
from paraspark.engine.texts import encode
from paraspark.model.packing import unpack
from paraspark.model.scorer import Scorer
from paraspark.tasks.corpus import (
    first_of_each,
)
from paraspark.tasks.leaks.candidates import NEAREST, PLACE_BITS, VERBATIM, WHOLE, units_of
from paraspark.tasks.leaks.wording import EXACT, NEAR, REWORDED, Words

MOST_SOURCES = 6  # For each test row, besides those that share its words.
# Of a test row's words: so many must be in one training row, and so many make a copy.
MOST, ALL = 0.66, 0.9
# Chosen by builders/leak_cut.py: the odds that a crowd asks for, and the cosines where one starts.
REQUEST_ODDS, CROWDED = 60, (0.45, 0.65)
# A word that is this near to one of the NAMES is taken for a name.
NAME_SIMILARITY = 0.55
NAMES = (
    "John Maria Ahmed Fatima Carlos Sarah Ali David Laura Omar محمد أحمد فاطمة خالد مريم يوسف "
    "London Madrid Cairo Mexico Egypt France Japan Riyadh Chicago مصر بغداد دبي"
).split()


@dataclass(frozen=True)
class Evidence:
    """Looks at each candidate: first at its words, and where those don't tell, with the model."""

    engine: Engine
    scorer: Scorer
    units: Rows
    sources: Rows
    threshold: float

    def best(self, near: pd.DataFrame, worded: pd.DataFrame) -> tuple[pd.DataFrame, Rows]:
        """For each `item` that leaks: its `source`, `leak_kind` and `probability`, and the number
        of what was `found` there. Also the `passage` for each such number."""
        engine = self.engine
        about = engine.collect(engine.select(self.units, "item", "share", unit="id"))
        near = near.rename(columns={"query": "unit"}).merge(about, on="unit")
        near["source"] = near["member"] // 2**PLACE_BITS
        weights = (near["similarity"] * near["share"]).groupby([near["item"], near["source"]]).sum()
        likely = first_of_each(
            weights.reset_index(name="weight"), ["item"], "-weight", "source", count=MOST_SOURCES
        )
        pairs = (
            pd.concat([likely, worded])[["item", "source"]]
            .drop_duplicates()
            .merge(about, on="item")
        )
        near["place"] = near["member"] % 2**PLACE_BITS
        pairs = pairs.merge(near[["unit", "source", "place", "similarity"]], how="left")
        pairs = pairs.sort_values(["unit", "source", "place"], ignore_index=True)

        with engine.progress.stage("compare words"):
            compared = self._compared(pairs)
            told = engine.collect(
                engine.select(compared, "row", "kind", "in_doubt", "has_passage")
            ).set_index("row")
            pairs["kind"] = told["kind"].astype(object).where(self._are_names(told["in_doubt"]))
        is_verbatim = pairs["unit"] % 2**PLACE_BITS == VERBATIM
        pairs["kind"] = pairs["kind"].mask(is_verbatim & (pairs["kind"] != EXACT))
        pairs["probability"] = np.where(pairs["kind"].notna(), 1.0, np.nan)
        copied = _leaks_among(pairs[pairs["kind"] == EXACT])["item"]
        is_open = (
            told["has_passage"]
            & ~is_verbatim
            & (pairs["kind"] != EXACT)
            & ~pairs["item"].isin(copied)
        )
        crowd = (
            near.groupby("unit")["similarity"]
            .agg(["min", "size"])
            .query(f"size == {NEAREST.count}")
        )
        sure = self._reworded(compared, pairs["unit"][is_open].map(crowd["min"]))
        reworded = sure.index[sure >= self.threshold]
        if self.scorer.threshold is None:  # A cosine doesn't see another name or number.
            reworded = reworded.difference(pairs.dropna(subset="kind").index)
        pairs.loc[reworded, "kind"], pairs.loc[reworded, "probability"] = REWORDED, sure[reworded]
        best = _leaks_among(pairs.dropna(subset="kind"))
        return best, engine.select(compared, passage="text2", found="row")

    def _compared(self, pairs: pd.DataFrame) -> Rows:
        """By the pairs' `row`: the `kind` of overlap and its words `in_doubt`, the unit as `text1`,
        and the source's passage as `text2`, if it `has_passage`."""
        engine = self.engine

        def listed(batch: pd.DataFrame) -> pd.DataFrame:
            return batch.assign(
                asked=list(map("{} {} {}".format, batch["row"], batch["place"], batch["text"]))
            )

        def compared(batch: pd.DataFrame) -> pd.DataFrame:
            found = []
            for text, asked in zip(batch["text"], batch["asked"], strict=True):
                words, units = Words(text), units_of(text)
                for row, place, unit in (each.split(" ", 2) for each in asked):
                    member = units[int(place)] if int(place) >= 0 else None
                    kind, passage, in_doubt = words.overlap(Words(unit)) or (None, None, [])
                    passage = passage if kind else member or passage
                    found.append((int(row), kind, in_doubt, bool(passage), unit, passage))
            return pd.DataFrame(found, columns=list(schema))

        places = pairs["place"].fillna(-1)
        schema = dict.fromkeys(("row", "unit", "source", "place"), "bigint")
        rows = engine.upload(pairs.assign(row=pairs.index, place=places), schema)
        rows = engine.join(rows, engine.select(self.units, "text", unit="id"), "unit")
        # A long document is read once, however many test rows it may hold.
        lists = engine.group(engine.assign(rows, listed, asked="string"), "source", asked="list")
        rows = engine.join(lists, engine.select(self.sources, "source", "text"), "source")
        schema = ROW | {"kind": "string", "in_doubt": "array<string>", "has_passage": "boolean"}
        schema |= dict.fromkeys(("text1", "text2"), "string")
        return engine.keep(engine.map(rows, compared, schema))

    def _reworded(self, compared: Rows, crowds: pd.Series) -> pd.Series:
        """The probabilities of the pairs that have a crowd: the cosine of their last candidate.

        Among many texts on one subject, some pass for paraphrases by chance. There, a pair must
        also leave no doubt that it makes the same request."""
        if not len(crowds):
            return crowds
        engine, pairs = self.engine, self.engine.where(compared, "row", crowds.index)
        columns = [
            "similarity" if self.scorer.threshold is None else "probability",
            "request_probability",
        ]
        scored = engine.collect(score_pairs(engine, pairs, self.scorer, columns, len(crowds)))
        same, request = (
            scored.set_index("row")[name].astype(float).sort_index() for name in columns
        )
        odds = REQUEST_ODDS ** np.interp(crowds.fillna(0), CROWDED, (0, 1))
        return same.clip(upper=request / (request + odds * (1 - request)))

    def _are_names(self, in_doubt: pd.Series) -> pd.Series:
        """For lists of words."""
        engine, words = self.engine, in_doubt.explode().dropna()
        if not len(words):
            return pd.Series(True, in_doubt.index)
        texts = engine.upload(pd.DataFrame({"text": sorted({*words, *NAMES})}), {"text": "string"})
        vectors = engine.collect(encode(engine, texts, self.scorer.encoder)).set_index("text")[
            "vector"
        ]
        nearest = (unpack(vectors) @ unpack(vectors[NAMES]).T).max(axis=1)
        is_name = words.map(pd.Series(nearest >= NAME_SIMILARITY, vectors.index))
        return is_name.groupby(level=0).all().reindex(in_doubt.index, fill_value=True)


def _leaks_among(held: pd.DataFrame) -> pd.DataFrame:
    """From units that are in a source. An item leaks as a whole, or by most of its pieces."""
    held = held.assign(found=held.index, is_whole=held["unit"] % 2**PLACE_BITS <= WHOLE)
    held = held.assign(copied=held["share"] * (held["kind"] == EXACT), is_near=held["kind"] == NEAR)
    held = first_of_each(held, ["unit", "source"], "-probability", "found")
    sums = held.sort_values(["share", "found"], ascending=[False, True]).groupby(
        ["item", "source", "is_whole"], as_index=False
    )
    sums = sums.agg(
        {"share": "sum", "copied": "sum", "is_near": "any", "probability": "min", "found": "first"}
    )
    sums = sums[sums["share"] >= MOST]
    kinds = np.select(
        [sums["copied"] >= ALL, sums["is_near"].astype(bool)], [EXACT, NEAR], REWORDED
    )
    # With sentences that are not there, it is no more likely to be the same than their share.
    sure = np.minimum(sums["probability"], sums["share"].mask(sums["share"] >= ALL, 1.0)).round(7)
    sums = sums.assign(leak_kind=kinds, is_exact=kinds == EXACT, probability=sure)
    return first_of_each(sums, ["item"], "-is_exact", "-probability", "-is_whole", "source")
