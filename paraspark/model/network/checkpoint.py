"""DeBERTa-v3's weights, and its forward pass in float32, which the 8-bit graph is fitted to."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, softmax

Array = NDArray[np.float32]
Watch = Callable[[str, Array], object]

WORDS = "deberta.embeddings.word_embeddings.weight"
# Content to content, content to position, and position to content.
SCORE_TERMS = 3
# The linear layers that each of a layer's low-rank changes belongs to.
CHANGED = {
    "qkv": [f"attention.self.{part}_proj" for part in ("query", "key", "value")],
    "attend": ["attention.output.dense"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
}
ATTEND, WIDEN, NARROW = (CHANGED[name][0] for name in ("attend", "widen", "narrow"))
REPLACED = {"pool": "pooler.dense", "head": "classifier"}


@dataclass(frozen=True)
class Checkpoint:
    """`config` and `weights` go by transformers' names. The `original` weights, from before any
    fine-tuning here, project the positions."""

    config: Mapping[str, Any]
    weights: Mapping[str, Array]
    original: Mapping[str, Array]

    def changed(self, changes: Mapping[str, NDArray[Any]]) -> "Checkpoint":
        """`changes` has `layers.N.up.X` and `layers.N.down.X` for X of `CHANGED`, whose product
        is added, and the weights and biases that are `REPLACED`."""
        weights = dict(self.weights)
        for key, values in changes.items():
            match key.split("."):
                case ["layers", number, "up", matrix]:
                    down = changes[key.replace(".up.", ".down.")]
                    product = values.astype(np.float32) @ down.astype(np.float32)
                    names = [f"deberta.encoder.layer.{number}.{n}.weight" for n in CHANGED[matrix]]
                    for name, part in zip(names, np.split(product, len(names)), strict=True):
                        weights[name] = weights[name] + part
                case [layer, part]:
                    weights[f"{REPLACED[layer]}.{part}"] = values.astype(np.float32)
        return replace(self, weights=weights)

    def narrowed(self, kept: Mapping[str, NDArray[np.integer]]) -> "Checkpoint":
        """With only these inputs of each layer's `ATTEND` and `NARROW`, and only the outputs of
        the layers before them that feed those."""

        def cut(whole: Mapping[str, Array]) -> dict[str, Array]:
            weights = dict(whole)
            for layer in self.layers:
                for name, feeding in ((ATTEND, CHANGED["qkv"]), (NARROW, [WIDEN])):
                    own = kept[f"{layer}.{name}"]
                    weights[f"{layer}.{name}.weight"] = whole[f"{layer}.{name}.weight"][:, own]
                    for key in (f"{layer}.{n}.{p}" for n in feeding for p in ("weight", "bias")):
                        weights[key] = whole[key][own]
            return weights

        return replace(self, weights=cut(self.weights), original=cut(self.original))

    def shrunk(self, stored: Mapping[str, NDArray[Any]]) -> "Checkpoint":
        """`stored` has `NAME/kept` for `narrowed`. For a matrix of what is left, it has a
        `NAME/change` to add, which counts in a `NAME/step` for each row. Any other weights that
        it has replace these."""
        kept = {key.removesuffix("/kept"): stored[key] for key in stored if key.endswith("/kept")}
        narrow = self.narrowed(kept)
        weights = {name: stored.get(name, values) for name, values in narrow.weights.items()}
        for name in (name for name in weights if f"{name}/change" in stored):
            weights[name] = weights[name] + stored[f"{name}/change"] * stored[f"{name}/step"]
        return replace(narrow, weights=weights)

    @property
    def layers(self) -> list[str]:
        return [f"deberta.encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])]

    @property
    def head_width(self) -> int:
        return self.config["hidden_size"] // self.config["num_attention_heads"]

    def inputs(self, name: str) -> int:
        """How many a linear layer has. With none, all that is left of its block is its bias."""
        return self.weights[f"{name}.weight"].shape[1]

    @cached_property
    def row_of_distance(self) -> NDArray[np.int64]:
        """The row in the table of positions, for each distance from minus the token limit up.
        Far distances share their rows."""
        limit, buckets = self.config["max_position_embeddings"], self.config["position_buckets"]
        distances, near = np.arange(-limit, limit), buckets // 2
        ratios = np.maximum(np.abs(distances), near) / near
        far = np.ceil(np.log(ratios) / np.log((limit - 1) / near) * (near - 1)) + near
        rows = np.where(np.abs(distances) <= near, distances, far * np.sign(distances)) + buckets
        return rows.clip(0, 2 * buckets - 1).astype(np.int64)

    def positions(self, name: str, rows: Any = slice(None)) -> Array:
        """These rows of the table of relative positions as a layer projects them, for each head."""
        table = self.weights["deberta.encoder.rel_embeddings.weight"][rows]
        table = self._normalised(table, "deberta.encoder.LayerNorm")
        return self._by_head(
            table @ self.original[f"{name}.weight"].T + self.original[f"{name}.bias"]
        )

    def logits(self, ids: Sequence[int], watch: Watch = lambda *_: None) -> Array:
        """For one sequence of tokens. `watch` is shown each linear layer's name and input."""

        def linear(values: Array, name: str) -> Array:
            watch(name, values)
            return values @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

        states = self.weights[WORDS][list(ids)].astype(np.float32)
        states = self._normalised(states, "deberta.embeddings.LayerNorm")
        for name in self.layers:
            parts = [f"{name}.{part}" for part in CHANGED["qkv"]]
            context = self._attention(parts, *(self._by_head(linear(states, p)) for p in parts))
            states = states + linear(context, f"{name}.attention.output.dense")
            states = self._normalised(states, f"{name}.attention.output.LayerNorm")
            inner = _gelu(linear(states, f"{name}.intermediate.dense"))
            states = states + linear(inner, f"{name}.output.dense")
            states = self._normalised(states, f"{name}.output.LayerNorm")
        return linear(_gelu(linear(states[:1], "pooler.dense")), "classifier")[0]

    def _attention(self, names: list[str], *projected: Array) -> Array:
        query, key, value = projected
        order = np.arange(query.shape[1])
        distances = order[:, None] - order + self.config["max_position_embeddings"]
        rows, places = np.unique(self.row_of_distance[distances], return_inverse=True)
        places = places.reshape(1, *distances.shape)
        to_position = query @ _flipped(self.positions(names[1], rows))
        to_content = key @ _flipped(self.positions(names[0], rows))
        scores = query @ _flipped(key) + np.take_along_axis(to_position, places, 2)
        scores += _flipped(np.take_along_axis(to_content, _flipped(places), 2))
        context = softmax(scores / math.sqrt(SCORE_TERMS * query.shape[2]), axis=2) @ value
        return context.transpose(1, 0, 2).reshape(len(order), len(context) * self.head_width)

    def _by_head(self, values: Array) -> Array:
        heads = values.shape[1] // self.head_width
        return values.reshape(len(values), heads, self.head_width).transpose(1, 0, 2)

    def _normalised(self, values: Array, name: str) -> Array:
        spread = np.sqrt(values.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        standard = (values - values.mean(axis=1, keepdims=True)) / spread
        return standard * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def _flipped(values: NDArray[Any]) -> NDArray[Any]:
    return values.swapaxes(1, 2)


def _gelu(values: Array) -> Array:
    return values * (1 + erf(values / math.sqrt(2))) / 2
