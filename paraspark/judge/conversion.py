"""Converts a DeBERTa entailment model for `network.py`: `python -m … SOURCE TARGET`."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from paraspark.hub import MANIFEST, UNSUITABLE
from paraspark.judge.graph import Channels, Checkpoint, build
from paraspark.judge.network import EMBEDDINGS, GRAPH, LABELS, TOKENIZER, Network
from paraspark.judge.probes import CALIBRATION, CHECKS

# The most that 8 bits may move a probability.
TOLERANCE = 0.1
LEAST_DEVIATION = 0.02
# What the graph takes for granted: the design of DeBERTa-v3.
DESIGN = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "hidden_act": "gelu",
}


def convert(model: Any, tokenizer: Any, target: Path) -> None:
    """Raises ValueError, with the reason, for a model that can't be a judge."""
    import torch
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    config = model.config
    if any(getattr(config, key, None) != value for key, value in DESIGN.items()):
        raise ValueError("it is not built like DeBERTa-v3")
    labels = {name.lower(): number for number, name in config.id2label.items()}
    if set(labels) != set(LABELS):
        raise ValueError(f"its labels are {', '.join(labels)}, not {', '.join(LABELS)}")
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    with torch.no_grad():
        positions = model.deberta.encoder.get_rel_embedding().numpy()
        channels = _channels(model, tokenizer)
    shape = config.num_hidden_layers, config.num_attention_heads, config.layer_norm_eps
    graph = build(Checkpoint(weights, channels, positions, *shape))
    limit, buckets = config.max_position_embeddings, config.position_buckets
    rows = make_log_bucket_position(torch.arange(-limit, limit), buckets, limit).long() + buckets
    manifest = {
        "max_tokens": limit,
        "width": config.hidden_size,
        "labels": [labels[name] for name in LABELS],
        "row_of_distance": rows.clamp(0, 2 * buckets - 1).tolist(),
    }
    target.mkdir(parents=True)
    (target / GRAPH).write_bytes(graph.SerializeToString())
    embeddings = weights["deberta.embeddings.word_embeddings.weight"]
    np.save(target / EMBEDDINGS, embeddings.astype(np.float16))
    tokenizer.backend_tokenizer.save(str(target / TOKENIZER), pretty=False)
    (target / MANIFEST).write_text(json.dumps(manifest))
    with torch.no_grad():
        _check(model, tokenizer, Network(target), manifest["labels"])


def _channels(model: Any, tokenizer: Any) -> dict[str, Channels]:
    """Of the input of each linear layer, on the calibration pairs."""
    import torch

    seen = defaultdict(list)
    rows = 2 * model.config.position_buckets

    def watch(name: str, layer: Any) -> Any:
        def record(_: Any, inputs: Any) -> None:
            if inputs[0].shape[-2] != rows:  # The same layers also project the positions.
                seen[name].append(inputs[0].flatten(end_dim=-2).numpy())

        return layer.register_forward_pre_hook(record)

    linear = ((n, m) for n, m in model.named_modules() if isinstance(m, torch.nn.Linear))
    hooks = [watch(name, layer) for name, layer in linear]
    for first, second in CALIBRATION:
        model(**tokenizer(first, second, return_tensors="pt"))
    for hook in hooks:
        hook.remove()
    values = {name: np.vstack(parts) for name, parts in seen.items()}
    return {n: Channels(v.mean(axis=0), v.std(axis=0) + LEAST_DEVIATION) for n, v in values.items()}


def _check(model: Any, tokenizer: Any, network: Network, labels: list[int]) -> None:
    from scipy.special import softmax

    for first, second in CHECKS:
        original = model(**tokenizer([first, second], [second, first], return_tensors="pt"))
        converted = network.both_ways(first, second)[:, : len(LABELS)]
        expected = softmax(original.logits.numpy()[:, labels], axis=1)
        if not (moved := np.abs(softmax(converted, axis=1) - expected).max()) <= TOLERANCE:
            raise ValueError(f"8 bits move its probabilities by {moved:.2f}")


def main(source: Path, target: Path) -> int:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=True)
        model = AutoModelForSequenceClassification.from_pretrained(
            source, local_files_only=True, dtype=torch.float32
        )
        convert(model.eval(), tokenizer, target)
    except (OSError, ValueError) as error:
        print(str(error).strip().splitlines()[0])
        return UNSUITABLE
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
