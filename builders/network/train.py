"""Trains builtin-3's network further: python -m builders.network.train WORK [--pairs N]

It starts from the changes that the package ships, and writes WORK/network.npz for builtin3.py.
A call that is cut short goes on from WORK. The pairs are read anew by each call.
"""

import argparse
import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from benchmarks import held_out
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
RATE, WARM_UP, ROUND, BATCH_TOKENS, THREADS = 4e-4, 1_500, 15_000, 900, 2
# A long pair costs more, so it is drawn less. In characters, of both texts.
USUAL_LENGTH, LONGEST_PAIR_TOKENS = 80, 110
# A pair whose outputs are off by less than `CLEAR_ERROR` is in the loss only by chance, and then
# counts for more. The gradient stays unbiased, and the backward pass takes half the time.
CLEAR_ERROR, LEAST_CHANCE = 0.3, 0.08

Batch = tuple[Tensor, Tensor]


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


class Training:
    """Each thread works out a batch's gradient by itself, so one that waits holds up no other."""

    def __init__(self, network: Network, work: Path, total: int) -> None:
        self._network, self._work, self._total = network, work, total
        self._parameters = dict(network.named_parameters())
        # Autograd does not see changes to these aliases, which one thread makes under another.
        self._aliases = {name: one.data for name, one in self._parameters.items()}
        self._optimiser = torch.optim.AdamW(self._aliases.values(), betas=(0.9, 0.99), fused=True)
        self._lock = threading.Lock()
        self._losses: list[float] = []
        self.seen = 0
        if (work / "state.pt").exists():
            weights, moments, self.seen = torch.load(work / "state.pt")
            self._optimiser.load_state_dict(moments)
        else:
            weights = {name: torch.tensor(one) for name, one in np.load(SHIPPED).items()}
        network.load_state_dict(weights)

    def run(self, source: Iterator[Batch]) -> None:
        torch.set_num_threads(1)
        while self.seen < self._total:
            with self._lock:
                ids, targets = next(source)
            logits, weights = self._network(ids), LOSS_WEIGHTS * ~targets.isnan()
            targets = targets.nan_to_num()
            losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
            losses = (losses * weights).sum(1)
            errors = ((logits.detach().sigmoid() - targets).abs() * weights).sum(1)
            chances = (errors / CLEAR_ERROR).clamp(LEAST_CHANCE, 1)
            chances[errors.argmax()] = 1
            loss = (losses * torch.bernoulli(chances) / chances).sum() / 40
            gradients = torch.autograd.grad(loss, list(self._parameters.values()))
            with self._lock:
                self._step(gradients, losses.tolist())

    def _step(self, gradients: tuple[Tensor, ...], losses: list[float]) -> None:
        self.seen += len(losses)
        self._losses += losses
        for alias, gradient in zip(self._aliases.values(), gradients, strict=True):
            alias.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(self._aliases.values(), 1.0)
        share = min(self.seen / WARM_UP, 1, (1 - self.seen / self._total) / 0.6)
        self._optimiser.param_groups[0]["lr"] = RATE * max(share, 0)
        self._optimiser.step()
        if len(self._losses) >= 2_000 or self.seen >= self._total:
            print(f"{time.strftime('%X')} {self.seen:,} pairs: {np.mean(self._losses):.3f}")
            self._losses.clear()
            self._save()

    def _save(self) -> None:
        state = self._network.state_dict()
        torch.save((state, self._optimiser.state_dict(), self.seen), self._work / "draft.pt")
        (self._work / "draft.pt").replace(self._work / "state.pt")
        np.savez(self._work / "draft.npz", **{n: one.half().numpy() for n, one in state.items()})
        (self._work / "draft.npz").replace(self._work / "network.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--pairs", type=int, default=150_000)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    torch.backends.quantized.engine = "onednn"
    pairs, reported = labelled_pairs(), held_out.texts()
    pairs = pairs[~pairs[["text1", "text2"]].isin(reported).any(axis=1)]
    folder = download(DEFAULT_JUDGE, DEFAULT_REVISION, role="judge")
    stored = load_file(folder / "model.safetensors")
    network = Network({n: w if "word_embeddings" in n else w.float() for n, w in stored.items()})
    training = Training(network, options.work, options.pairs)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    source = batches(pairs, tokenizer, training.seen)
    with torch.no_grad():  # The first pass measures the channels, so it gets a full batch.
        network(next(ids for ids, _ in source if len(ids) > 30))
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(training.run, [source] * THREADS))


if __name__ == "__main__":
    main()
