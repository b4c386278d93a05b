"""The scorer of format 4: the networks, a blend with the cosine, then the rules.

A small network reads every pair, and the large one those that it leaves in doubt. A model that was
trained on a user's labels adds a correction to the blend.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paraspark.core.digests import digest_of_value
from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.encoder.runtime import load_encoder, load_tokenizer
from paraspark.model.folder import CHECKSUMS, SMALL, ModelFolder
from paraspark.model.format4 import reasons
from paraspark.model.format4.blends import DECIMALS, OUTPUTS, blended, features, read_verdicts
from paraspark.model.format4.cleaning import cleaned, copy_key
from paraspark.model.format4.rules import (
    CONTRADICTION,
    DIFFERENT,
    TOO_LONG,
    UNREADABLE,
    Objection,
    objections,
)
from paraspark.model.network.files import NetworkFiles, prepare_as_trained
from paraspark.model.options import BALANCED, FAST, THOROUGH, ModelOptions
from paraspark.model.scorer import ON_A_COPY, Reading, Scorer
from paraspark.model.text.long_pairs import LONG_PAIR, differing_parts
from paraspark.model.text.normalise import remembered
from paraspark.model.text.spelling import canonical, edit_between

# What a rule's no leaves of a probability. Not 0, so that near misses still rank above the rest.
RULED_OUT = 0.05
# Rules check every pair that would be a yes at this threshold, the lowest that a report offers.
LOWEST_THRESHOLD = 0.1
UNRELATED_COSINE = 0.45
UNREAD = TOO_LONG.reason, UNREADABLE.reason  # No training makes a yes of what was not read.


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
        request = {"request_probability": 1.0} if "request" in self.description["blends"] else {}
        return ON_A_COPY | {"reasons": reasons.COPIES} | request

    @property
    def checksum(self) -> str:
        if "correction" in self.description:
            return digest_of_value(self.description)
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
        inputs = [None if a == b else "\n".join(_parts(a, b)) for a, b in texts]
        if "verdict" not in pairs or self.effort == THOROUGH:
            return inputs
        # Neither the user's threshold nor training moves this range, so a pair's outputs stay put.
        (low, high), (evidence, _) = self.description["doubt"][self.blend], self.evidence(pairs)
        chances = self._probabilities(evidence, 0)
        is_open = (chances >= low) & (chances <= high)
        return [own if doubted else None for own, doubted in zip(inputs, is_open, strict=True)]

    def _probabilities(self, evidence: pd.DataFrame, shift: ArrayLike) -> NDArray[np.float64]:
        """mine is never surer than score."""
        blends = (self.description["blends"][name] for name in (self.blend, "same"))
        return np.min([blended(blend, evidence, shift) for blend in blends], axis=0)

    def evidence(self, pairs: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float16]]:
        """The `OUTPUTS` of the last network that read each pair, for the texts in the order given,
        with the `cosine`. Also the first one's summaries, which are empty unless it makes any."""
        assert self.network
        both_ways, texts = self.description.get("both_ways", False), pairs[["text1", "text2"]]
        width = self.description["summary_width"] if self.network.summarising else 0
        outputs, summaries = read_verdicts(pairs["verdict"], width, both_ways=both_ways)
        if "second_verdict" in pairs:
            second = pairs["second_verdict"]
            is_reread = second.map(bool).to_numpy(bool)
            outputs[is_reread], _ = read_verdicts(second[is_reread], 0, both_ways=False)
        swapped = [as_read(first) > as_read(second) for first, second in texts.to_numpy()]
        outputs[swapped] = outputs[swapped][:, [0, 1, 3, 2, 4]]
        cosines = list(map(self._cosine, pairs["text1"], pairs["text2"], pairs["similarity"]))
        return pd.DataFrame(outputs, pairs.index, list(OUTPUTS)).assign(cosine=cosines), summaries

    def shift(self, weighed: NDArray[np.float32]) -> NDArray[np.float64]:
        """What training has added to the log-odds, for pairs with these `features`."""
        *weights, bias = self.description.get("correction", [0.0] * (weighed.shape[1] + 1))
        return np.einsum("ij,j->i", weighed, weights) + bias

    def objections(self, text1: str, text2: str) -> list[Objection]:
        """Those of the rules that training has not set aside."""
        found = objections(text1, text2, partial(load_tokenizer, self.find(self.converted)))
        return [one for one in found if one.reason not in self.description.get("ignored_rules", ())]

    def decisions(self, pairs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        (evidence, summaries), blends = self.evidence(pairs), self.description["blends"]
        shift = self.shift(features(evidence, summaries))
        rows = evidence.assign(
            probability=self._probabilities(evidence, shift),
            request_probability=blended(blends.get("request", {"bias": np.nan}), evidence),
            **pairs[["text1", "text2", "verdict"]],
        )
        decided = (self._decision(row, "reasons" in columns) for row in rows.itertuples())
        return evidence.join(pd.DataFrame(decided, pairs.index))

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
            found = self.objections(pair.text1, pair.text2) + found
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


def network_changes(folder: ModelFolder) -> list[Path]:
    """The files that make its networks of the hub's."""
    if folder.description.get("both_ways"):
        return []
    small = [folder.weights.with_name(SMALL)] if CHECKSUMS[SMALL] in folder.description else []
    return [folder.weights, *small]


def networks_at(effort: str, large: NetworkFiles, description: Mapping[str, Any]) -> dict[str, Any]:
    """A scorer's `network` and `second_network`. A correction needs the first one's summary."""
    is_corrected = "summary_width" in description
    if CHECKSUMS[SMALL] not in description or (effort == THOROUGH and not is_corrected):
        return {"network": replace(large, summarising=is_corrected), "second_network": None}
    small = replace(large.small, summarising=is_corrected)
    return {"network": small, "second_network": None if effort == FAST else large}


def open_model(
    folder: ModelFolder, asked: ModelOptions, progress: Progress, *, mining: bool = False
) -> NetworkScorer:
    description, tools = folder.description, asked.translation
    if tools.translator not in (None, "none") or tools.spacy_model or tools.english_spacy_model:
        raise UserError("A translator or spaCy pipeline conflicts with the model, which has none.")
    encoder = choose_encoder(asked.embedding, progress, description["encoder"])
    with progress.stage("prepare network"):
        changes = network_changes(folder)
        network = prepare_as_trained(description["network"], asked.embedding.models, changes)
    blend, effort = (
        "delete" if mining else "same",
        asked.effort or description.get("effort", BALANCED),
    )
    return NetworkScorer(
        encoder=encoder,
        **networks_at(effort, network, description),
        name=folder.name,
        effort=effort,
        mask=asked.reading.mask or description.get("mask", False),
        description=description,
        blend=blend,
        cut=description["thresholds"][blend] if asked.threshold is None else asked.threshold,
        converted=encoder.converted(),
    )
