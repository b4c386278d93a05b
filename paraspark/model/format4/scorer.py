"""The scorer of format 4: one pass of the network, a blend with the cosine, then the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.encoder.runtime import load_encoder, load_tokenizer
from paraspark.model.folder import ModelFolder
from paraspark.model.format4 import reasons
from paraspark.model.format4.blends import DECIMALS, OUTPUTS, blended
from paraspark.model.format4.cleaning import cleaned, copy_key
from paraspark.model.format4.rules import CONTRADICTION, DIFFERENT, TOO_LONG, Objection, objections
from paraspark.model.network.files import prepare_network
from paraspark.model.options import BALANCED, FAST, FAST_MODEL, ModelOptions
from paraspark.model.scorer import ON_A_COPY, Reading, Scorer
from paraspark.model.text.long_pairs import LONG_PAIR, differing_parts
from paraspark.model.text.normalise import remembered
from paraspark.model.text.spelling import canonical, edit_between

# What a rule's no leaves of a probability. Not 0, so that near misses still rank above the rest.
RULED_OUT = 0.05
# Rules check every pair that would be a yes at this threshold, the lowest that a report offers.
LOWEST_THRESHOLD = 0.1
UNRELATED_COSINE = 0.45


@remembered
def as_read(text: str) -> str:
    """What the encoder and the network read. The rules see what it hides."""
    return " ".join(canonical(text).split())


def _edit(text1: str, text2: str) -> str:
    return edit_between(as_read(text1), as_read(text2))


def _parts(text1: str, text2: str) -> tuple[str, str]:
    """What the network reads: in sorted order, so the same whichever text is first."""
    first, second = sorted([as_read(text1), as_read(text2)])
    return differing_parts(first, second, key=str)


def _shortened(text1: str, text2: str) -> tuple[str, str] | None:
    parts = _parts(text1, text2)
    return None if set(parts) == {as_read(text1), as_read(text2)} else parts


@dataclass(frozen=True, kw_only=True)
class NetworkScorer(Scorer):
    """`description` is the model's `model.json`. `blend` names the one that gives `probability`,
    which is a yes from `cut`. `converted` is the folder of the encoder in 8 bits."""

    description: Mapping[str, Any]
    blend: str
    cut: float
    converted: Path

    @property
    def reading(self) -> Reading:
        return Reading(
            cleaned, identity=copy_key, encoded=as_read, edit=_edit, shortened=_shortened
        )

    @property
    def threshold(self) -> float:
        return self.cut

    @property
    def on_a_copy(self) -> Mapping[str, Any]:
        return ON_A_COPY | {"request_probability": 1.0}

    @property
    def checksum(self) -> str:
        return self.description["weights_sha256"]

    @property
    def folders(self) -> dict[Path, str]:
        return {self.converted: self.encoder.converted_key}

    def about(self) -> dict[str, Any]:
        summary = {"name": self.name, "recipe": self.description["recipe"], "threshold": self.cut}
        summary |= {"effort": self.effort, **self.description["training"]}
        return super().about() | {"classifier": summary}

    def network_inputs(self, pairs: pd.DataFrame) -> list[str | None]:
        texts = zip(pairs["text1"], pairs["text2"], strict=True)
        return [
            None if first == second else "\n".join(_parts(first, second)) for first, second in texts
        ]

    def evidence(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The network's `OUTPUTS`, for the texts in the order given, and the `cosine`. Where it
        did not read a pair, they are even odds."""
        rows = []
        for first, second, verdict in pairs[["text1", "text2", "verdict"]].to_numpy():
            outputs = np.frombuffer(verdict, "<f2") if verdict else np.zeros(len(OUTPUTS))
            rows.append(outputs[[0, 1, 3, 2, 4]] if as_read(first) > as_read(second) else outputs)
        cosines = list(map(self._cosine, pairs["text1"], pairs["text2"], pairs["similarity"]))
        return pd.DataFrame(rows, pairs.index, list(OUTPUTS), float).assign(cosine=cosines)

    def decisions(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        evidence, blends = self.evidence(pairs), self.description["blends"]
        rows = evidence.assign(
            # mine is never surer than score.
            probability=np.min(
                [blended(blends[name], evidence) for name in (self.blend, "same")], axis=0
            ),
            request_probability=blended(blends["request"], evidence),
            **pairs[["text1", "text2", "verdict"]],
        )
        decided = (self._decision(row, "reasons" in columns) for row in rows.itertuples())
        return pd.DataFrame(decided, pairs.index)

    def _cosine(self, text1: str, text2: str, similarity: float) -> float:
        """Of the parts that the network reads. What long texts share would drown those."""
        if text1 == text2 or len(text1) + len(text2) <= LONG_PAIR:
            return similarity
        if not (parts := _shortened(text1, text2)):
            return similarity
        encoder = load_encoder(self.find(self.converted), "int8", "cpu", self.threads)
        first, second = encoder.encode(parts)[0]
        return float(first @ second)

    def _decision(self, pair: Any, explain: bool) -> dict[str, Any]:
        if copy_key(pair.text1) == copy_key(pair.text2):
            return dict(self.on_a_copy)
        found = [] if pair.verdict else [TOO_LONG]
        may_be_yes = not pair.verdict or pair.probability >= min(self.cut, LOWEST_THRESHOLD)
        if may_be_yes or explain:
            tokenizer = partial(load_tokenizer, self.find(self.converted))
            found = objections(pair.text1, pair.text2, tokenizer) + found
        # Asking for reasons changes no other column.
        ruling = found if may_be_yes else []
        is_yes = not ruling and pair.probability >= self.cut
        decision = {
            "probability": round(pair.probability * (RULED_OUT if ruling else 1), DECIMALS),
            "request_probability": pair.request_probability if pair.verdict else None,
            "is_paraphrase": is_yes,
            "relation": "same" if is_yes else _relation(pair, ruling),
            "decided_by": "rule" if ruling else "network",
        }
        return decision | (_explanation(pair, decision["relation"], found) if explain else {})


def _relation(pair: Any, ruling: list[Objection]) -> str | None:
    """Of texts that don't say the same. None if they could not be read."""
    if ruling:
        relations = {objection.relation for objection in ruling}
        return next(name for name in (None, DIFFERENT, CONTRADICTION) if name in relations)
    if pair.cosine < UNRELATED_COSINE:
        return DIFFERENT
    follows = max(pair.first_entails, pair.second_entails)
    if pair.contradiction > max(follows, 0):
        return CONTRADICTION
    if follows > 0:
        return "first_says_more" if pair.first_entails == follows else "second_says_more"
    return DIFFERENT


def _explanation(pair: Any, relation: str | None, found: list[Objection]) -> dict[str, str]:
    unmatched = reasons.unmatched_phrases(pair.text1, pair.text2)
    first, second = map(" ".join, unmatched)
    shares_little = 2 * len(first + second) > len(pair.text1 + pair.text2)
    if relation == DIFFERENT and pair.cosine < UNRELATED_COSINE and shares_little:
        said = reasons.UNRELATED
    else:
        said = reasons.objected(found) or reasons.explained(relation, unmatched)
    return {"reasons": said, "unmatched1": first, "unmatched2": second}


def open_model(
    folder: ModelFolder, asked: ModelOptions, progress: Progress, *, mining: bool = False
) -> NetworkScorer:
    description, tools = folder.description, asked.translation
    if asked.effort == FAST:
        raise UserError(
            f"--effort fast conflicts with the model {folder.name}, which needs its network. "
            f"Without --model, that effort uses {FAST_MODEL}."
        )
    if tools.translator not in (None, "none") or tools.spacy_model or tools.english_spacy_model:
        raise UserError("A translator or spaCy pipeline conflicts with the model, which has none.")
    encoder = choose_encoder(asked.embedding, progress, description["encoder"])
    with progress.stage("prepare network"):
        base, models = description["network"], asked.embedding.models
        network = prepare_network(**base, changes=folder.weights, models=models)
    blend = "delete" if mining else "same"
    return NetworkScorer(
        encoder=encoder,
        network=network,
        name=folder.name,
        effort=asked.effort or BALANCED,
        mask=asked.reading.mask,
        description=description,
        blend=blend,
        cut=description["thresholds"][blend] if asked.threshold is None else asked.threshold,
        converted=encoder.converted(),
    )
