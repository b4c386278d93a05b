import sys
from dataclasses import replace

import numpy as np
import pytest

from paraspark.core.errors import UserError
from paraspark.engine.pace import Pace
from paraspark.legacy.v2.verdicts import CONTRADICTION, ENTAILMENT, NEUTRAL, unpack_verdict
from paraspark.model.hub import download
from paraspark.model.network.checkpoint import ATTEND, NARROW, WORDS, Checkpoint
from paraspark.model.network.conversion import CHECKS, convert, read_any, read_default
from paraspark.model.network.files import prepare_network
from paraspark.model.network.runtime import GRAPH, SMALL_GRAPH, Network, _RowsOnDisk, load_network
from tests.support import run


@pytest.mark.parametrize(
    ("pair", "labels"),
    [
        ("Ana compró un coche rojo.\nAna compró un coche.", [ENTAILMENT, NEUTRAL]),
        ("المتجر مفتوح.\nThe shop is closed.", [CONTRADICTION, CONTRADICTION]),
    ],
)
def test_it_reads_both_ways(judge, pair, labels):
    (verdict,) = map(unpack_verdict, load_network(judge.folder).verdicts([pair], threads=1))
    assert list(verdict[:, :3].argmax(axis=1)) == labels
    assert verdict.shape == (2, 3 + judge.describe()["width"])


def test_a_verdict_has_the_same_bits_on_any_thread_and_in_any_batch(judge):
    pairs = [f"I have {n} cats{' and a dog' * (n % 3)}.\nI have pets." for n in range(24)]
    network = load_network(judge.folder)
    alone = [network.outputs(*q.split("\n")).astype("<f2").tobytes() for q in pairs]
    assert len(set(alone)) == len(pairs)
    assert network.verdicts(pairs[::-1], threads=3)[::-1] == alone


def test_the_forward_pass_without_torch_is_transformers(judge):
    import torch
    from transformers import AutoModelForSequenceClassification

    source = download(judge.name, judge.revision, role="judge")
    checkpoint, tokenizer = read_default(source)
    model = AutoModelForSequenceClassification.from_pretrained(source, dtype=torch.float32).eval()
    other_tokenizer = read_any(source)[1]
    for pair in CHECKS[2:]:
        ids = tokenizer.encode(*pair).ids
        assert ids == other_tokenizer.encode(*pair).ids
        expected = model(torch.tensor([ids])).logits[0].detach().numpy()
        np.testing.assert_allclose(checkpoint.logits(ids), expected, atol=1e-3)


def test_a_pair_past_its_limit_gets_no_verdict(judge):
    pairs = ["a\nb", "word " * 600 + "\nword", "c\nd"]
    verdicts = load_network(judge.folder).verdicts(pairs, threads=1)
    assert list(map(bool, verdicts)) == [True, False, True]


def test_embeddings_are_read_as_numpy_wrote_them(tmp_path):
    np.save(path := tmp_path / "a.npy", table := np.arange(60, dtype=np.float16).reshape(12, 5))
    numbers = np.array([[11, 0, 3], [3, 3, 7]])
    np.testing.assert_array_equal(_RowsOnDisk(path).at(numbers), table[numbers])


def test_it_needs_no_torch(judge):
    code = "import sys, pathlib; from paraspark.model.network.runtime import Network\n"
    code += "Network(pathlib.Path(sys.argv[1])).outputs('a', 'b'); print('torch' in sys.modules)"
    assert run(sys.executable, "-c", code, judge.folder).strip() == "False"


@pytest.mark.slow
def test_another_kind_of_model_is_refused_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("PARASPARK_HOME", str(tmp_path / "home"))
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="is no entailment model that paraspark can run"):
        prepare_network(str(tmp_path / "empty"))


def test_the_time_is_foretold(caplog):
    caplog.set_level("INFO", "paraspark")
    Pace(10, 600, cores=2)
    Pace(1_000_000, 60_000_000, cores=2)
    short, long = caplog.messages
    assert "10 pair(s), in less than a minute" in short
    assert "about 3 hours" in long


def test_pruning_is_the_same_as_silencing_what_goes(judge):
    checkpoint, _ = read_default(download(judge.name, judge.revision, role="judge"))
    weights = checkpoint.weights | {WORDS: checkpoint.weights[WORDS][:9]}
    checkpoint = Checkpoint(checkpoint.config | {"num_hidden_layers": 3}, weights, weights)
    names = [f"{layer}.{part}" for layer in checkpoint.layers for part in (ATTEND, NARROW)]
    kept = dict(zip(names, map(np.arange, (128, 0, 0, 64, 64, 128)), strict=True))
    silenced = {
        f"{name}.weight": weights[f"{name}.weight"]
        * (np.arange(checkpoint.inputs(name)) < len(own))
        for name, own in kept.items()
    }
    expected = replace(checkpoint, weights=weights | silenced).logits(range(9))
    np.testing.assert_allclose(checkpoint.narrowed(kept).logits(range(9)), expected, atol=1e-4)


def test_the_lean_graph_gives_what_the_full_one_gives_also_without_some_blocks(judge, tmp_path):
    checkpoint, tokenizer = read_default(download(judge.name, judge.revision, role="judge"))
    checkpoint = replace(checkpoint, config=checkpoint.config | {"num_hidden_layers": 3})
    names = [f"{layer}.{part}" for layer in checkpoint.layers for part in (ATTEND, NARROW)]
    kept = dict(zip(names, map(np.arange, (128, 0, 0, 64, 64, 128)), strict=True))
    np.savez(tmp_path / "none.npz")
    np.savez(tmp_path / "kept.npz", **{f"{name}/kept": own for name, own in kept.items()})
    narrow = checkpoint.narrowed(kept)
    convert(narrow, tokenizer, tmp_path / "both", tmp_path / "none.npz", tmp_path / "kept.npz")
    full, lean = (Network(tmp_path / "both", graph, True) for graph in (GRAPH, SMALL_GRAPH))
    for pair in CHECKS:
        np.testing.assert_allclose(lean.outputs(*pair), full.outputs(*pair), atol=0.1)
    pairs = [f"I have {n} cats{' and a dog' * (n % 3)}.\nI have pets." for n in range(60)]
    assert lean.verdicts(pairs, threads=3) == [lean.verdicts([one], threads=1)[0] for one in pairs]
