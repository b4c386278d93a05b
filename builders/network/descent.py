"""Gradient descent on two threads, which goes on from its last state if it is cut short."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

WARM_UP, SAVED_EVERY, THREADS = 1_000, 2_000, 2  # In pairs.

Batch = tuple[Tensor, Tensor]
# What to descend on, and a row of figures for each pair, whose means are printed.
Loss = Callable[[Batch], tuple[Tensor, Tensor]]


class Descent:
    """Changes `weights` in place, until it has seen `total` pairs. Each thread works out a batch's
    gradient by itself, so one that waits holds up no other."""

    def __init__(self, weights: Mapping[str, Tensor], state: Path, total: int, rate: float) -> None:
        self._weights = [own for own in weights.values() if own.numel()]
        self._state, self._total, self._rate = state, total, rate
        # Autograd does not see changes to these aliases, which one thread makes under another.
        self._aliases = [own.data for own in self._weights]
        self._optimiser = torch.optim.AdamW(self._aliases, betas=(0.9, 0.99), fused=True)
        self._lock = threading.Lock()
        self._figures: list[list[float]] = []
        self.seen = 0
        if state.exists():
            saved, moments, self.seen = torch.load(state)
            self._optimiser.load_state_dict(moments)
            for alias, own in zip(self._aliases, saved, strict=True):
                alias.copy_(own)

    def run(self, source: Iterator[Batch], loss: Loss) -> None:
        def work(_: int) -> None:
            torch.set_num_threads(1)
            while self.seen < self._total:
                with self._lock:
                    batch = next(source)
                total, figures = loss(batch)
                gradients = torch.autograd.grad(total, self._weights)
                with self._lock:
                    self._step(gradients, figures.tolist())

        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(work, range(THREADS)))

    def _step(self, gradients: tuple[Tensor, ...], figures: list[list[float]]) -> None:
        self.seen += len(figures)
        self._figures += figures
        for alias, gradient in zip(self._aliases, gradients, strict=True):
            alias.grad = gradient.contiguous()
        torch.nn.utils.clip_grad_norm_(self._aliases, 1.0)
        share = min(self.seen / WARM_UP, 1, (1 - self.seen / self._total) / 0.6)
        self._optimiser.param_groups[0]["lr"] = self._rate * max(share, 0)
        self._optimiser.step()
        if len(self._figures) >= SAVED_EVERY or self.seen >= self._total:
            means = np.mean(self._figures, axis=0).round(3)
            print(f"{time.strftime('%X')} {self.seen:,} pairs: {means}", flush=True)
            self._figures.clear()
            draft = self._state.with_suffix(".draft")
            torch.save((self._aliases, self._optimiser.state_dict(), self.seen), draft)
            draft.replace(self._state)
