"""Converts the default encoder without torch: `python -m … SOURCE TARGET`.

It writes the same weights as `conversion.py`, which takes any sentence-transformers model.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from paraspark.model.encoder.runtime import write_table
from paraspark.model.hub import MANIFEST

WORDS = "embeddings.word_embeddings.weight"


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    weights = load_file(source / "model.safetensors")
    model = _described(weights, config["num_hidden_layers"], config["num_attention_heads"])
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    numbers = tokenizer.get_vocab()
    unused = (f"<extra_id_{n}>" for n in range(config["vocab_size"] - len(numbers)))
    model.register_vocabulary([*sorted(numbers, key=numbers.__getitem__), *unused])
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    target.mkdir()
    write_table(weights[WORDS], target)
    model.validate()
    model.optimize("int8")  # In place, so it comes after the table.
    model.save(str(target))
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    limit = json.loads((source / "sentence_bert_config.json").read_bytes())["max_seq_length"]
    (target / MANIFEST).write_text(json.dumps({"pooling": "mean", "max_tokens": limit}))


def _described(weights: dict[str, Any], layers: int, heads: int) -> Any:
    """CTranslate2's description of a BERT, filled with these weights."""

    def joined(*names: str) -> list[Any]:
        parts = "weight", "bias"
        return [np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in parts]

    encoder = transformer_spec.TransformerEncoderSpec(
        layers,
        heads,
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    model = transformer_spec.TransformerEncoderModelSpec(
        encoder, pooling_layer=True, pooling_activation=common_spec.Activation.Tanh
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights[WORDS]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"]
    linears = [(model.pooler_dense, joined("pooler.dense"))]
    norms = [(encoder.layernorm_embedding, joined("embeddings.LayerNorm"))]
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        projections = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        linears += [
            (attention.linear[0], joined(*projections)),
            (attention.linear[1], joined(f"{name}.attention.output.dense")),
            (layer.ffn.linear_0, joined(f"{name}.intermediate.dense")),
            (layer.ffn.linear_1, joined(f"{name}.output.dense")),
        ]
        norms += [
            (attention.layer_norm, joined(f"{name}.attention.output.LayerNorm")),
            (layer.ffn.layer_norm, joined(f"{name}.output.LayerNorm")),
        ]
    for linear, values in linears:
        linear.weight, linear.bias = values
    for norm, values in norms:
        norm.gamma, norm.beta = values
    return model


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
