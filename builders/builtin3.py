"""Makes builtin-3 of a trained network: python -m builders.builtin3 LARGE.npz SMALL.npz FOLDER

It fits the blends and their thresholds on pairs that no accuracy is reported on: those of
`tuning/`, some of people's, and the intents of CLINC150 that are kept out. Of these, the network
may have been trained on a few of Tatoeba's.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

from builders import corpora
from builders.broad_pairs import FIRST_HELD_OUT_INTENT, in_two_languages
from builders.decisions import described
from builders.mined_sample import ROWS, MinedSample
from builders.stores import encoded
from paraspark import __version__
from paraspark.model.encoder.files import prepare_encoder
from paraspark.model.encoder.runtime import load_tokenizer
from paraspark.model.folder import SMALL, WEIGHTS, write_description
from paraspark.model.format4.blends import Blend, blended
from paraspark.model.format4.rules import objections
from paraspark.model.format4.scorer import NetworkScorer
from paraspark.model.network.files import prepare_network
from paraspark.model.opening import CANDIDATE_SIMILARITY
from paraspark.model.options import DEFAULT_ENCODER
from paraspark.model.packing import unpack

TUNING = Path(__file__).parent / "tuning"
TRAINING = {"pairs": 221_000, "positive_share": 0.5, "seed": 0}
# The small network's probabilities at which the large one is asked; builders.doubt shows the cost.
# It deletes no row by itself: it can be sure of a yes where only one word or letter differs.
DOUBT = {"same": [0.15, 0.95], "delete": [0.25, 1]}
DELETED = 0.25  # Of the rows, for mine to be of use.
MINING_CUTS = np.arange(500, 1000) / 1000


def tuning_pairs(name: str) -> pd.DataFrame:
    return pd.read_csv(TUNING / f"{name}.tsv", sep="\t", quoting=3, keep_default_na=False)


def held_out_queries() -> pd.DataFrame:
    queries = corpora.table("clinc150/train")
    return queries[queries["intent"] >= FIRST_HELD_OUT_INTENT].drop_duplicates("text")


def same_pairs() -> pd.DataFrame:
    """As in the STS benchmark, a rating of 4 or 5 is a yes. The network learnt much from
    model-written pairs, so people's are here too: translations, each beside that of the nearest
    other sentence, and PAR-MEX's validation pairs."""
    everyday = tuning_pairs("everyday")
    sources = {
        "everyday": everyday.assign(label=everyday["relation"] == "same"),
        "graded": tuning_pairs("graded").eval("label = rating >= 4"),
        "translations": in_two_languages(),
        "PAR-MEX": corpora.parmex("val"),
    }
    return pd.concat(sources, names=["source"]).reset_index("source")


def request_pairs(count: int = 500) -> pd.DataFrame:
    """A query with one of its own intent, and with one of another: the nearest, or any. Also the
    graded pairs that are about one matter, or clearly not."""
    queries = held_out_queries().sample(ROWS, random_state=0)
    texts, intents = queries["text"].to_numpy(), queries["intent"].to_numpy()
    vectors = unpack(encoded(texts)["vector"])
    alike = intents[:count, None] == intents
    luck = np.random.default_rng(0).random(alike.shape) - np.eye(*alike.shape)
    others = np.where(alike, -1, vectors[:count] @ vectors.T)
    others[::2] = np.where(alike, -1, luck)[::2]
    second = texts[np.r_[np.where(alike, luck, -1).argmax(1), others.argmax(1)]]
    labels = [True] * count + [False] * count
    pairs = pd.DataFrame({"text1": [*texts[:count]] * 2, "text2": second, "label": labels})
    graded = tuning_pairs("graded").query("rating != 2").eval("label = rating >= 3")
    return pd.concat([pairs.assign(source="intents"), graded.assign(source="graded")])


def evidence_of(pairs: pd.DataFrame, scorer: NetworkScorer) -> pd.DataFrame:
    """The pairs with the network's outputs, the cosine, and whether a rule says no."""
    known = described(pairs := pairs.reset_index(drop=True), scorer)
    evidence, tokenizer = scorer.evidence(known)[0], load_tokenizer(scorer.converted)
    texts = zip(known["text1"], known["text2"], strict=True)
    return pairs.assign(
        **evidence,
        is_copy=known["text1"] == known["text2"],
        is_ruled_out=[bool(objections(*two, lambda: tokenizer)) for two in texts],
    )


def fitted(pairs: pd.DataFrame, names: list[str]) -> dict[str, float]:
    """A logistic regression in which each source, and in it each label, has the same weight."""
    sizes = pairs.groupby(["source", "label"])["label"].transform("size")
    model = LogisticRegression(C=100, max_iter=1000)
    model.fit(pairs[names], pairs["label"], sizes.mean() / sizes)
    weights = zip([*names, "bias"], [*model.coef_[0], *model.intercept_], strict=True)
    return {name: round(float(weight), 4) for name, weight in weights}


def calibrated(weights: pd.Series, pairs: pd.DataFrame) -> dict[str, float]:
    scale = fitted(pairs.assign(summed=pairs[weights.index] @ weights), ["summed"])
    return (weights * scale["summed"]).round(4).to_dict() | {"bias": scale["bias"]}


def same_blend(pairs: pd.DataFrame) -> dict[str, float]:
    """Halfway between a fit to yes and no, which leans on the network, and a fit to the ratings,
    which leans on the cosine. Near misses need the first, and loose paraphrases the second."""
    rated, names = pairs.dropna(subset="rating"), ["same", "same_intent", "cosine"]
    graded = pd.Series(LinearRegression().fit(rated[names], rated["rating"]).coef_, names)
    both = pd.DataFrame([fitted(pairs, names), calibrated(graded, pairs)])
    return calibrated(both[names].sum(), pairs)


def deleting_blend(pairs: pd.DataFrame, queries: pd.DataFrame) -> dict[str, float]:
    """Among mine's candidates: the log-odds of saying the same, plus those of having one intent.
    The sum is calibrated on the first."""
    both = [fitted(pairs, ["same", "cosine"]), fitted(queries, ["same_intent", "cosine"])]
    return calibrated(pd.DataFrame(both).drop(columns="bias").sum(), pairs)


def deleting_cut(blends: list[Blend], sample: MinedSample, queries: pd.DataFrame) -> float:
    """The highest that still deletes enough of the kept-out queries."""
    probabilities = np.min([blended(blend, queries) for blend in blends], axis=0)
    probabilities *= ~queries["is_ruled_out"].to_numpy()
    counts = {float(cut): sample.deletions(probabilities >= cut) for cut in MINING_CUTS}
    cut = max(cut for cut, (deleted, _) in counts.items() if deleted >= DELETED * ROWS)
    print(f"mine's cut is {cut}; deleted, and of those into another intent: {counts[cut]}")
    return cut


def unfitted_scorer(*changes: Path) -> NetworkScorer:
    encoder = prepare_encoder(DEFAULT_ENCODER)
    return NetworkScorer(
        encoder=encoder,
        network=prepare_network(changes=changes),
        description={},
        blend="same",
        cut=0.5,
        converted=encoder.folder,
    )


def build(large: Path, small: Path, folder: Path) -> None:
    """The small network learnt to give the large one's outputs, so they share their blends."""
    scorer = unfitted_scorer(large)
    assert scorer.network
    every = evidence_of(same_pairs(), scorer)
    pairs = every[~every["is_ruled_out"] & ~every["is_copy"]]
    sample = MinedSample.of(held_out_queries(), scorer).few_best()
    first, second = (sample.intents[sample.candidates[end]] for end in ("first", "second"))
    queries = evidence_of(sample.candidates.assign(label=first == second, source=""), scorer)
    is_candidate = pairs["cosine"] >= CANDIDATE_SIMILARITY
    blends = {
        "same": same_blend(pairs),
        "request": fitted(evidence_of(request_pairs(), scorer), ["same_intent", "cosine"]),
        "delete": deleting_blend(pairs[is_candidate], queries),
    }
    description: dict[str, Any] = {
        "format_version": 4,
        "paraspark": __version__,
        "recipe": "the network",
        "encoder": scorer.encoder.describe(),
        "network": {"name": scorer.network.name, "revision": scorer.network.revision},
        "blends": blends,
        "thresholds": {
            "same": 0.5,
            "delete": deleting_cut([blends["delete"], blends["same"]], sample, queries),
        },
        "doubt": DOUBT,
        "training": TRAINING,
    }
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(large, folder / WEIGHTS)
    shutil.copyfile(small, folder / SMALL)
    write_description(description, folder)
    print(blends, description["thresholds"])


if __name__ == "__main__":
    build(*map(Path, sys.argv[1:]))
