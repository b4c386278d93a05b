"""Takes from a network the attention heads and the neurons that it misses least.

This is Optimal Brain Surgeon on whole inputs of a linear layer. The inputs that stay take over,
by least squares, what they can predict of those that go. What they can't predict is weighed by how
far it moves the network's outputs, so the losses of all layers are on one scale.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from builders.network.narrow import Narrow
from paraspark.model.network.checkpoint import ATTEND, NARROW
from paraspark.model.network.graph import BLOCK

RIDGE = 0.02
# The runtime's time, in that of `BLOCK` neurons: for a head, and for a block that has any.
HEAD_COST, FIXED_COST = 2.6, 4
LAST_LAYER = {ATTEND: 0.8, NARROW: 0.1}  # Part of it reads one token only.


@dataclass
class Seen:
    """Sums over tokens, for one linear layer. A token weighs as much as its gradient is long."""

    weight: float
    inputs: Tensor
    products: Tensor
    gradients: Tensor

    def add(self, inputs: Tensor, gradients: Tensor) -> None:
        weights = gradients.norm(dim=1, keepdim=True)
        weighted = inputs * (weights := weights + 0.2 * weights.mean())
        self.weight += float(weights.sum())
        self.inputs += weighted.sum(0)
        self.products.addmm_(weighted.T, inputs)
        self.gradients.addmm_(gradients.T, gradients)

    @property
    def mean(self) -> Tensor:
        return self.inputs / self.weight

    @property
    def covariance(self) -> Tensor:
        plain = (self.products / self.weight - self.mean.outer(self.mean)).double()
        variances = plain.diagonal().clamp(min=1e-9)
        return plain + torch.diag(RIDGE * (variances + variances.median()))


def cost(network: Narrow, inputs: Mapping[str, int] | None = None) -> float:
    """Its time as a share of the whole network's, with so many `inputs` to each block."""
    inputs = inputs or {name: len(own) for name, own in network.kept.items()}
    whole = sum(_cost(network, name, network.whole.inputs(name)) for name in inputs)
    return sum(_cost(network, name, count) for name, count in inputs.items()) / whole


def _cost(network: Narrow, name: str, inputs: int) -> float:
    kind = ATTEND if name.endswith(ATTEND) else NARROW
    share = LAST_LAYER[kind] if name == f"{network.whole.layers[-1]}.{kind}" else 1
    return share * (
        inputs / BLOCK * (HEAD_COST if kind == ATTEND else 1) + FIXED_COST * (inputs > 0)
    )


def pruned(network: Narrow, batches: Iterable[Tensor], outputs: Tensor, target: float) -> Narrow:
    """To a `cost` of `target` at most. `outputs` says how much each of the network's matters."""
    seen = _watched(network, batches, outputs)
    weights = {name: own.detach() for name, own in network.weights.items()}
    ways = {
        name: _removals(weights[f"{name}.weight"], own, whole_heads=name.endswith(ATTEND))
        for name, own in seen.items()
    }
    for price in np.geomspace(1e-6, 1e6, 4_000):  # Of time, in loss.
        staying = {
            name: min(own, key=lambda way: way[0] + price * _cost(network, name, len(way[1])))[1]
            for name, own in ways.items()
        }
        if cost(network, {name: len(own) for name, own in staying.items()}) <= target:
            break
    arrays = {name: own.numpy() for name, own in weights.items()}
    left = replace(network.start, weights=arrays, original=arrays).narrowed(
        {name: own.numpy() for name, own in staying.items()}
    )
    result = {name: torch.tensor(own) for name, own in left.weights.items()}
    for name, own in staying.items():
        weight, covariance, mean = weights[f"{name}.weight"], seen[name].covariance, seen[name].mean
        fitted = torch.linalg.solve(covariance[own][:, own], covariance[own] @ weight.double().T)
        result[f"{name}.weight"] = fitted.T.float()
        result[f"{name}.bias"] += weight @ mean - fitted.T.float() @ mean[own]
    kept = {name: network.kept[name][own] for name, own in staying.items()}
    return Narrow(network.whole, kept, result)


def _watched(network: Narrow, batches: Iterable[Tensor], outputs: Tensor) -> dict[str, Seen]:
    seen, passed = {}, {}
    for name in network.kept:
        width, inputs = network.weights[f"{name}.weight"].shape
        seen[name] = Seen(0, torch.zeros(inputs), *(torch.zeros(n, n) for n in (inputs, width)))
    for ids in batches:
        logits, _ = network(ids, lambda name, *both: passed.update({name: both}))
        # Random signs make the squared gradient, on average, the sum of each output's.
        probe = (logits * torch.randn_like(logits).sign() * outputs.sqrt()).sum()
        gradients = torch.autograd.grad(probe, [output for _, output in passed.values()])
        for (name, (inputs, _)), gradient in zip(passed.items(), gradients, strict=True):
            seen[name].add(inputs.detach().flatten(0, 1), gradient.flatten(0, 1))
    return seen


def _removals(weight: Tensor, seen: Seen, *, whole_heads: bool) -> list[tuple[float, Tensor]]:
    """The loss so far and the inputs that are left, each time that `BLOCK` more have gone."""
    left, loss = torch.arange(weight.shape[1]), 0.0
    ways = [(loss, left)]
    if not len(left):
        return ways
    values, vectors = torch.linalg.eigh(seen.gradients.double())
    weight = ((vectors * values.clamp(min=0).sqrt()).T @ weight.double()).float()
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(seen.covariance)).float()

    def loss_of(going: Tensor) -> float:
        own = weight[:, going].T
        return float((own * torch.linalg.solve(inverse[going][:, going], own)).sum())

    while len(left):
        if whole_heads:
            going = min(left.split(BLOCK), key=loss_of)
        else:
            alone = weight.square().sum(0)[left] / inverse.diagonal()[left]
            going = left[alone.argsort()[: BLOCK // 2]]
        loss += loss_of(going)
        taken_over = torch.linalg.solve(inverse[going][:, going], inverse[going])
        weight.addmm_(weight[:, going], taken_over, alpha=-1)
        inverse.addmm_(inverse[going].T, taken_over, alpha=-1)
        if not len(left := left[~torch.isin(left, going)]) % BLOCK:
            ways.append((loss, left))
    return ways
