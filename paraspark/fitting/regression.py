"""A logistic regression with an offset, which scikit-learn's lacks, by Newton's method."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from paraspark.fitting.voters import Truth
from paraspark.legacy.v1.vote import Array, logistic

# The search ends once a step promises less than this share of the loss.
TOLERANCE = 1e-4
MOST_STEPS, MOST_HALVINGS = 100, 30
# A step's direction may be rough, since the gradient is exact. So it leaves out the pairs that
# the model is surest of, which together have this share of the curvature.
FLAT_SHARE = 0.03
DIRECTION_TOLERANCE = 0.2


def likeliest(
    offset: Array, dense: Array, sparse: Any, truth: Truth, *, sparse_prior: float = 1
) -> tuple[Array, Array]:
    """The weights of the `dense` and of the `sparse` columns. Their priors are normal around 0,
    with a deviation of 1 and of `sparse_prior`."""
    count, scores, stiffness = dense.shape[1], offset, sparse_prior**-2
    priors = np.repeat([1, stiffness], [count, sparse.shape[1]])
    weights = np.zeros(len(priors))

    def loss_at(scores: Array, weights: Array) -> float:
        return float((np.logaddexp(0, scores) - truth * scores).sum() + priors @ weights**2 / 2)

    for _ in range(MOST_STEPS):
        chances, loss = logistic(scores), loss_at(scores, weights)
        errors = truth - chances
        downhill = np.concatenate([errors @ dense, _times(sparse.T, errors)]) - priors * weights
        step = _direction(dense, sparse, chances * (1 - chances), stiffness, downhill)
        change = dense @ step[:count] + _times(sparse, step[count:])
        promised = downhill @ step / 2
        is_last = promised <= TOLERANCE * loss
        for _ in range(MOST_HALVINGS):
            if loss_at(scores + change, weights + step) <= loss - promised / 2:
                scores, weights = scores + change, weights + step
                break
            step, change, promised = step / 2, change / 2, promised / 2
        if is_last:
            break
    return weights[:count], weights[count:]


def _direction(dense: Array, sparse: Any, bends: Array, stiffness: float, downhill: Array) -> Array:
    """The dense columns are correlated with each other and with the sparse ones, which would slow
    the search. So they are solved for exactly, and conjugate gradients get what is left."""
    count, order = dense.shape[1], np.argsort(bends, kind="stable")
    bent = bends[:, None] * dense
    inverse = np.linalg.inv(dense.T @ bent + np.eye(count))
    rows = np.sort(order[np.cumsum(bends[order]) > FLAT_SHARE * bends.sum()])
    bent, sparse, bends = bent[rows], sparse[rows], bends[rows]

    def curved(values: Array) -> Array:
        scores = _times(sparse, values)
        unexplained = bends * scores - bent @ (inverse @ (scores @ bent))
        return _times(sparse.T, unexplained) + stiffness * values

    left = downhill[count:] - _times(sparse.T, bent @ (inverse @ downhill[:count]))
    hessian = LinearOperator((len(left),) * 2, curved, dtype=float)
    step, _ = cg(hessian, left, rtol=DIRECTION_TOLERANCE, maxiter=MOST_STEPS)
    return np.concatenate([inverse @ (downhill[:count] - _times(sparse, step) @ bent), step])


def _times(sparse: Any, values: Array) -> Array:
    """In the matrix's own precision, or SciPy would copy it."""
    return np.asarray(sparse @ values.astype(sparse.dtype))
