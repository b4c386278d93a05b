"""Trains builtin-3's network further: python -m builders.network.train WORK [--pairs N]

It starts from the changes that the package ships, and writes WORK/network.npz for builtin3.py.
A call that is cut short goes on from WORK.
"""

import argparse
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from benchmarks import held_out
from builders.network.descent import Batch, Descent
from builders.network.layers import Network
from builders.network.noise import with_noise
from builders.network.pairs import SHARES, TARGETS, labelled_pairs
from paraspark.model.folder import BUILT_IN, WEIGHTS
from paraspark.model.hub import download
from paraspark.model.network.files import DEFAULT_REVISION
from paraspark.model.options import DEFAULT_JUDGE
from paraspark.model.text.spelling import canonical

SHIPPED = BUILT_IN["builtin-3"] / WEIGHTS
LOSS_WEIGHTS = torch.tensor([1, 0.6, 0.25, 0.25, 0.25])  # Of `TARGETS`.
RATE, ROUND, BATCH_TOKENS = 4e-4, 15_000, 900
# A long pair costs more, so it is drawn less. In characters, of both texts.
USUAL_LENGTH, LONGEST_PAIR_TOKENS = 80, 110
# A pair whose outputs are off by less than `CLEAR_ERROR` is in the loss only by chance, and then
# counts for more. The gradient stays unbiased, and the backward pass takes half the time.
CLEAR_ERROR, LEAST_CHANCE = 0.3, 0.08


def drawing_odds(pairs: pd.DataFrame) -> pd.Series:
    """Each family has its share. In it, sources count by the root of their size, and in a source
    yes and no have half each."""
    source, yes = pairs["source"], pairs["same"].fillna(pairs["same_intent"]).fillna(1) > 0.5
    sizes = source.groupby(source).transform("size")
    odds = 1 / np.maximum(source.groupby([source, yes]).transform("size"), sizes / 8)
    odds *= sizes.clip(upper=30_000) ** 0.5 / odds.groupby(source).transform("sum")
    odds *= pairs["family"].map(SHARES) / odds.groupby(pairs["family"]).transform("sum")
    odds *= (USUAL_LENGTH / (pairs["text1"] + pairs["text2"]).str.len()).clip(upper=1)
    return odds / odds.sum()


def batches(pairs: pd.DataFrame, tokenizer: Tokenizer, seed: int) -> Iterator[Batch]:
    """Without end. The pairs of a batch have one length."""
    random, odds = np.random.default_rng(seed), drawing_odds(pairs).to_numpy()
    while True:
        drawn = pairs.iloc[random.choice(len(pairs), ROUND, p=odds)]
        drawn = with_noise(drawn, int(random.integers(2**32)))
        texts = zip(drawn["text1"].map(canonical), drawn["text2"].map(canonical), strict=True)
        ids = pd.Series([tokenizer.encode(*pair).ids for pair in texts])
        targets, parts = torch.tensor(drawn[TARGETS].to_numpy(np.float32)), []
        for length, places in ids.groupby(ids.map(len)).indices.items():
            if length <= LONGEST_PAIR_TOKENS:
                parts += np.array_split(places, math.ceil(len(places) * length / BATCH_TOKENS))
        for number in random.permutation(len(parts)):
            yield torch.tensor(list(ids[parts[number]])), targets[parts[number]]


def training_pairs(work: Path) -> pd.DataFrame:
    """Without any text that a figure is reported on. WORK keeps them for the next call."""
    if not (file := work / "pairs.parquet").exists():
        pairs, reported = labelled_pairs(), held_out.texts()
        work.mkdir(parents=True, exist_ok=True)
        pairs[~pairs[["text1", "text2"]].isin(reported).any(axis=1)].to_parquet(work / "draft")
        (work / "draft").replace(file)
    return pd.read_parquet(file)


def shipped_network(pairs: pd.DataFrame) -> tuple[Network, Tokenizer]:
    torch.backends.quantized.engine = "onednn"
    folder = download(DEFAULT_JUDGE, DEFAULT_REVISION, role="judge")
    stored = load_file(folder / "model.safetensors")
    network = Network({n: w if "word_embeddings" in n else w.float() for n, w in stored.items()})
    network.load_state_dict({name: torch.tensor(one) for name, one in np.load(SHIPPED).items()})
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    with torch.no_grad():  # The first pass measures the channels, so it gets a full batch.
        network(next(ids for ids, _ in batches(pairs, tokenizer, 0) if len(ids) > 30))
    return network, tokenizer


def _loss(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    (logits, _), weights = network(batch[0]), LOSS_WEIGHTS * ~batch[1].isnan()
    targets = batch[1].nan_to_num()
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    losses = (losses * weights).sum(1)
    errors = ((logits.detach().sigmoid() - targets).abs() * weights).sum(1)
    chances = (errors / CLEAR_ERROR).clamp(LEAST_CHANCE, 1)
    chances[errors.argmax()] = 1
    return (losses * torch.bernoulli(chances) / chances).sum() / 40, losses[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--pairs", type=int, default=150_000)
    options = parser.parse_args()
    network, tokenizer = shipped_network(pairs := training_pairs(options.work))
    weights = dict(network.named_parameters())
    descent = Descent(weights, options.work / "state.pt", options.pairs, RATE)
    descent.run(batches(pairs, tokenizer, descent.seen), partial(_loss, network))
    changes = {name: own.half().numpy() for name, own in network.state_dict().items()}
    np.savez(options.work / "network.npz", **changes)


if __name__ == "__main__":
    main()
