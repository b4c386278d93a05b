"""Converts a DeBERTa entailment model for `runtime.py`.

    python -m … SOURCE TARGET [TUNED [SHRUNK]]

TUNED is a file of what fine-tuning changed. The network then reads each pair one way only. SHRUNK
is a file of what pruning left of that one, which becomes a second graph in the same folder.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit, softmax
from tokenizers import Tokenizer, normalizers

from paraspark.model.hub import MANIFEST, UNSUITABLE
from paraspark.model.network.checkpoint import WORDS, Checkpoint
from paraspark.model.network.files import DEFAULT_REVISION
from paraspark.model.network.graph import Channels, Graph
from paraspark.model.network.lean_graph import LeanGraph
from paraspark.model.network.runtime import (
    EMBEDDINGS,
    GRAPH,
    LABELS,
    SMALL_GRAPH,
    TOKENIZER,
    Network,
)

CALIBRATION = [
    ("How do I change my delivery address?", "Where can I update the address for my order?"),
    ("The bank closes at 5 pm on Fridays.", "The bank is open all night on Fridays."),
    ("She lent her brother $200 last March.", "Her brother borrowed money."),
    ("cancel my alarm", "please set an alarm for 7"),
    ("Thanks! The app crashes whenever I log in :(", "I can't sign in, it keeps crashing"),
    (
        "The river, which rises in the northern hills, flooded three villages in 1987, and a dam "
        "was built soon afterwards by the regional government.",
        "After three villages were flooded in 1987, the regional government dammed the river.",
    ),
    ("¿Cuánto cuesta el envío a Monterrey?", "¿Qué precio tiene mandarlo a Monterrey?"),
    ("El museo no abre los lunes.", "Los lunes se puede visitar el museo."),
    ("Todos los alumnos aprobaron el examen de química.", "Mañana lloverá en la costa."),
    ("oye ya llegó mi paquete?", "quiero devolver el paquete"),
    (
        "El mole se prepara con varios chiles secos, especias y chocolate, y suele servirse en las "
        "fiestas de los pueblos del centro del país.",
        "En las fiestas del centro del país es común servir mole, que lleva chiles y chocolate.",
    ),
    ("ارتفعت أسعار النفط بعد قرار خفض الإنتاج", "تراجع أسعار النفط رغم خفض الإنتاج"),
    ("أريد تغيير كلمة المرور الخاصة بي.", "كيف أغير كلمة السر؟"),
    ("وين أقرب صيدلية فاتحة هلأ؟", "أين أجد صيدلية مفتوحة الآن؟"),
    ("وصل الوفد إلى القاهرة صباح الثلاثاء لبحث اتفاق التجارة.", "لم يصل الوفد بعد."),
    ("The meeting was moved to Tuesday.", "La reunión se pasó al martes."),
    ("Take 2 tablets (500 mg) twice a day.", "خذ قرصين مرتين في اليوم."),
    ("Order AB-1234 has shipped.", "El gato duerme en el sofá."),
]
CHECKS = [
    ("The committee will meet again on Thursday.", "There is another meeting on Thursday."),
    ("Nadie vino a la fiesta.", "Vinieron todos a la fiesta."),
    ("اشترى خالد سيارة حمراء.", "اشترى خالد سيارة."),
    ("My card was declined at the shop.", "Hace mucho calor en agosto."),
    # Past 128 tokens, distances share their rows.
    ("The old bridge was closed for repairs all summer. " * 12, "The bridge stayed open."),
]

# The most that 8 bits may move a probability.
TOLERANCES = {GRAPH: 0.1, SMALL_GRAPH: 0.25}
KINDS = {GRAPH: Graph, SMALL_GRAPH: LeanGraph}
LEAST_DEVIATION = 0.02
# What the graph takes for granted: the design of DeBERTa-v3.
DESIGN = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "type_vocab_size": 0,
    "hidden_act": "gelu",
}


def convert(checkpoint: Checkpoint, tokenizer: Any, target: Path, *changes: Path) -> None:
    """Raises ValueError, with the reason, for a model that can't be a judge."""
    config = checkpoint.config
    if any(config.get(key) != value for key, value in DESIGN.items()):
        raise ValueError("it is not built like DeBERTa-v3")
    labels = {name.lower(): int(number) for number, name in config["id2label"].items()}
    if set(labels) != set(LABELS):
        raise ValueError(f"its labels are {', '.join(labels)}, not {', '.join(LABELS)}")
    checkpoints = {GRAPH: checkpoint.changed(np.load(changes[0])) if changes else checkpoint}
    for file in changes[1:]:
        checkpoints[SMALL_GRAPH] = checkpoints[GRAPH].shrunk(np.load(file))
    manifest = {
        "max_tokens": config["max_position_embeddings"],
        "width": config["hidden_size"],
        **({"one_way": True} if changes else {"labels": [labels[name] for name in LABELS]}),
        "row_of_distance": checkpoint.row_of_distance.tolist(),
    }
    target.mkdir(parents=True)
    for graph, own in checkpoints.items():
        built = KINDS[graph](own, _channels(own, tokenizer))
        (target / graph).write_bytes(built.model().SerializeToString())
    np.save(target / EMBEDDINGS, checkpoint.weights[WORDS].astype(np.float16))
    tokenizer.save(str(target / TOKENIZER), pretty=False)
    (target / MANIFEST).write_text(json.dumps(manifest))
    for graph, own in checkpoints.items():
        _check(own, tokenizer, Network(target, graph), manifest.get("labels"), TOLERANCES[graph])


def _channels(checkpoint: Checkpoint, tokenizer: Any) -> dict[str, Channels]:
    """Of the input of each linear layer, on the calibration pairs."""
    seen = defaultdict(list)
    for pair in CALIBRATION:
        checkpoint.logits(tokenizer.encode(*pair).ids, lambda name, rows: seen[name].append(rows))
    values = {name: np.vstack(parts) for name, parts in seen.items()}
    return {
        name: Channels(mean := own.mean(0), own.std(0) + LEAST_DEVIATION, abs(own - mean).max(0))
        for name, own in values.items()
    }


def _check(
    checkpoint: Checkpoint, tokenizer: Any, network: Network, labels: list[int] | None, most: float
) -> None:
    as_probabilities = softmax if labels else expit
    for pair in CHECKS:
        exact = checkpoint.logits(tokenizer.encode(*pair).ids)[labels or slice(None)]
        rounded = network.outputs(*pair)[0, : len(exact)]
        moved = np.abs(as_probabilities(rounded) - as_probabilities(exact)).max()
        if not moved <= most:
            raise ValueError(f"8 bits move its probabilities by {moved:.2f}")


def read_default(source: Path) -> tuple[Checkpoint, Any]:
    """The default judge and its tokenizer, as transformers would load them, without torch."""
    stored = load_file(source / "model.safetensors")
    weights = {name: w if name == WORDS else w.astype(np.float32) for name, w in stored.items()}
    tokenizer = Tokenizer.from_file(str(source / TOKENIZER))
    _, unicode_forms, spaces = (tokenizer.normalizer[place] for place in range(3))
    steps = [unicode_forms, normalizers.Strip(left=False), spaces]
    tokenizer.normalizer = normalizers.Sequence(steps)
    config = json.loads((source / "config.json").read_bytes())
    return Checkpoint(config, weights, weights), tokenizer


def read_any(source: Path) -> tuple[Checkpoint, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source, local_files_only=True).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    model = AutoModelForSequenceClassification.from_pretrained(source, local_files_only=True)
    weights = {name: tensor.float().numpy() for name, tensor in model.state_dict().items()}
    return Checkpoint(model.config.to_dict(), weights, weights), tokenizer


def main(source: Path, target: Path, *changes: Path) -> int:
    try:
        read = read_default if source.name == DEFAULT_REVISION else read_any
        convert(*read(source), target, *changes)
    except (OSError, ValueError) as error:
        print(str(error).strip().splitlines()[0])
        return UNSUITABLE
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
