"""Makes builtin-3's small network: python -m builders.network.shrink WORK SIZE:PAIRS…

Each stage prunes the network to SIZE, its time as a share of the large network's, and then trains
it on what the large one makes of so many PAIRS. It writes WORK/STAGE.npz for builtin3.py, and
prints how that does on the tuning pairs. A call that is cut short goes on from WORK.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import roc_auc_score
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from builders.builtin3 import evidence_of, same_pairs, unfitted_scorer
from builders.network.descent import THREADS, Batch, Descent
from builders.network.layers import Network
from builders.network.narrow import Narrow
from builders.network.pruning import cost, pruned
from builders.network.train import LOSS_WEIGHTS, SHIPPED, batches, shipped_network, training_pairs
from paraspark.model.folder import ModelFolder
from paraspark.model.format4.blends import OUTPUTS, blended
from paraspark.model.format4.cleaning import cleaned
from paraspark.model.format4.scorer import as_read
from paraspark.model.hub import download
from paraspark.model.network.conversion import read_default
from paraspark.model.network.files import DEFAULT_REVISION
from paraspark.model.network.graph import BLOCK
from paraspark.model.options import DEFAULT_JUDGE

RATE, WATCHED_BATCHES = 6e-5, 40
HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
# The logits are matched most closely where the answer is in doubt.
TEMPERATURE, EVERY_LOGIT, STATES_WEIGHT = 2, 0.1, 8


def _loss(large: Network, small: Narrow, batch: Batch) -> tuple[Tensor, Tensor]:
    """Five logits say little about a pair, so each layer's states are matched too."""
    with torch.no_grad():
        targets, wanted = large(batch[0])
    with torch.autocast("cpu", enabled=HAS_BFLOAT16):
        logits, states = small(batch[0])
    logits = logits.float()
    softened = partial(
        functional.binary_cross_entropy_with_logits,
        target=(targets / TEMPERATURE).sigmoid(),
        reduction="none",
    )
    answers = TEMPERATURE**2 * (softened(logits / TEMPERATURE) - softened(targets / TEMPERATURE))
    answers += EVERY_LOGIT * functional.huber_loss(logits, targets, reduction="none")
    apart = [
        ((ours - theirs).square() / (theirs.var((0, 1), correction=0) + 0.05)).mean((1, 2))
        for ours, theirs in zip(states[:-1], wanted[:-1], strict=True)
    ]
    losses = torch.stack([answers @ LOSS_WEIGHTS, STATES_WEIGHT * torch.stack(apart).mean(0)], 1)
    return losses.sum() / 40, losses


def _tuning_batches(pairs: pd.DataFrame, tokenizer: Tokenizer) -> Iterator[tuple[Tensor, Tensor]]:
    read = pairs[["text1", "text2"]].map(lambda text: as_read(cleaned(text))).to_numpy()
    ids = pd.Series([tokenizer.encode(*sorted(pair)).ids for pair in read])
    for places in ids.groupby(ids.map(len)).indices.values():
        yield torch.tensor(places), torch.tensor(list(ids[places]))


def _compare(small: Narrow, pairs: pd.DataFrame, tokenizer: Tokenizer) -> None:
    """`pairs` have the large network's outputs."""
    logits = torch.zeros(len(pairs), len(OUTPUTS))
    with torch.no_grad():
        for places, ids in _tuning_batches(pairs, tokenizer):
            logits[places] = small(ids)[0]
    ours = pairs.assign(**dict(zip(OUTPUTS, logits.numpy().T, strict=True)))
    blend = ModelFolder.read(SHIPPED.parent, "").description["blends"]["same"]
    figures = {}
    for name, evidence in {"large": pairs, "small": ours}.items():
        scores = evidence.assign(score=blended(blend, evidence) * ~evidence["is_ruled_out"])
        for source, own in scores.groupby("source"):
            truth = own["label"].astype(bool)
            figures[source, "AUC", name] = roc_auc_score(truth, own["score"])
            figures[source, "accuracy", name] = ((own["score"] >= 0.5) == truth).mean()
    print(pd.Series(figures).unstack([1, 2]).round(3).to_string())
    print(f"`same` is off by {(ours['same'] - pairs['same']).std():.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("stages", nargs="+", metavar="SIZE:PAIRS")
    parser.add_argument("--start", type=Path, help="go on from this small network")
    options = parser.parse_args()
    large, tokenizer = shipped_network(pairs := training_pairs(options.work))
    tuning = evidence_of(same_pairs(), unfitted_scorer(SHIPPED))
    original, _ = read_default(download(DEFAULT_JUDGE, DEFAULT_REVISION, role="judge"))
    whole, last = original.changed(np.load(SHIPPED)), options.start
    for number, stage in enumerate(options.stages, 1):
        size, count = stage.split(":")
        start, done = (options.work / f"{number}{end}.npz" for end in ("-pruned", ""))
        if not start.exists():
            small = Narrow.of(whole, last)
            if cost(small) > float(size):
                watched = islice(batches(pairs, tokenizer, number), WATCHED_BATCHES)
                small = pruned(small, (ids for ids, _ in watched), LOSS_WEIGHTS, float(size))
            _save(small, start)
        if not done.exists():
            small = Narrow.of(whole, start)
            descent = Descent(small.weights, start.with_suffix(".pt"), int(count), RATE)
            source = batches(pairs, tokenizer, 10**7 * number + descent.seen)
            descent.run(source, partial(_loss, large, small))
            torch.set_num_threads(THREADS)
            _save(small, done)
            if int(count):
                _compare(small, tuning, tokenizer)
        last = done


def _save(small: Narrow, file: Path) -> None:
    small.save(draft := file.with_name("draft.npz"))
    draft.replace(file)
    blocks = [len(own) // BLOCK for own in small.kept.values()]
    sizes = f"{cost(small):.2f}, heads {blocks[::2]}, neurons by {BLOCK} {blocks[1::2]}"
    print(f"{time.strftime('%X')} {file.name}: {sizes}", flush=True)


if __name__ == "__main__":
    main()
