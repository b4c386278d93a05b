import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from paraspark.core.errors import UserError
from paraspark.core.options import build
from paraspark.core.progress import Progress
from paraspark.engine.local import LocalEngine
from paraspark.engine.scoring import score_texts
from paraspark.engine.spark.engine import SparkEngine
from paraspark.model.encoder.files import prepare_encoder
from paraspark.model.encoder.runtime import Int8Encoder, TorchEncoder
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions
from tests.support import ROOT, run

TEXTS = ["Hola.", "ذهب الولد إلى المدرسة.", "The cat sat on the mat.", "muy largo " * 200]


@pytest.fixture(scope="module")
def int8(encoder):
    return Int8Encoder(encoder.folder, threads=1)


def test_int8_is_close_to_sentence_transformers(encoder, int8, data):
    texts = [*TEXTS, *pd.read_csv(data / "stsb/stsb-es-dev.csv", header=None)[0][::30]]
    source = prepare_encoder(encoder.name, precision="float32").folder
    expected, expected_cut = TorchEncoder(source, device="cpu", threads=1).encode(texts)
    vectors, cut = int8.encode(texts)
    assert np.sum(vectors * expected, axis=1).min() > 0.99
    assert cut == expected_cut == [text == TEXTS[3] for text in texts]


def test_a_vector_has_the_same_bits_in_any_batch(int8):
    texts = [f"El número {n} de la calle." for n in range(10, 70)] + TEXTS
    together, _ = int8.encode(texts)
    np.testing.assert_array_equal(together, [int8.encode([text])[0][0] for text in texts])


def test_int8_needs_no_torch(encoder):
    script = (
        "import sys, pathlib, paraspark.engine.texts as e;"
        f"e.load_encoder(pathlib.Path('{encoder.folder}'), 'int8', 'cpu', 1).encode(['a']);"
        "print({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", script).strip() == "set()"


@pytest.fixture
def tiny(tmp_path):
    """Makes a small, random sentence-transformers model."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    def make(pooling):
        torch.manual_seed(0)
        folder = tmp_path / pooling
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "on", "hola", "."]
        BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
        sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
        BertModel(
            BertConfig(vocab_size=len(vocabulary), num_hidden_layers=1, **sizes)
        ).save_pretrained(folder)
        SentenceTransformer(str(folder), device="cpu").save(str(folder))
        config = folder / "1_Pooling/config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"pooling_mode": pooling}))
        return folder, SentenceTransformer(str(folder), device="cpu")

    return make


@pytest.mark.slow
def test_two_jobs_at_once_convert_a_cls_model_once(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PARASPARK_HOME", str(tmp_path / "home"))
    caplog.set_level("INFO", "paraspark")
    folder, model = tiny("cls")
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(prepare_encoder, [str(folder)] * 2)
    assert first == second
    assert (first.precision, caplog.text.count("converting it")) == ("int8", 1)
    vectors, _ = Int8Encoder(first.folder, threads=1).encode(TEXTS)
    np.testing.assert_allclose(vectors, model.encode(TEXTS, normalize_embeddings=True), atol=0.01)


@pytest.mark.slow
def test_other_pooling_runs_in_float32_and_says_so(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PARASPARK_HOME", str(tmp_path / "home"))
    caplog.set_level("INFO", "paraspark")
    folder, _ = tiny("max")
    before = prepare_encoder(str(folder))
    assert (before.precision, before.folder) == ("float32", folder)
    assert (
        "through sentence-transformers in float32, not in int8: its pooling is max" in caplog.text
    )
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    assert prepare_encoder(str(folder), precision="float32").key != before.key
    with pytest.raises(UserError, match="has changed during this run"):
        before.require_unchanged()


def test_float32_is_float32_from_a_checkpoint_in_half_precision(tiny):
    folder, model = tiny("mean")
    model.half().save(str(folder))
    vectors, _ = TorchEncoder(folder, device="cpu", threads=1).encode(TEXTS)
    exact = model.float().encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(vectors, exact, atol=1e-6)


@pytest.mark.parametrize(
    ("visible", "device"), [("", "cuda:3"), ("3", "cuda:0"), ("1,3", "cuda:1")]
)
def test_a_task_takes_the_gpu_that_spark_gave_it(monkeypatch, visible, device):
    context = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["3"])})
    monkeypatch.setattr("pyspark.TaskContext.get", lambda: context)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert (SparkEngine.device_for("cuda"), SparkEngine.device_for("cpu")) == (device, "cpu")


@pytest.mark.usefixtures("encoder")
def test_the_built_in_model_takes_a_gpus_float32_vectors():
    pairs = pd.read_csv(ROOT / "tests/cases/decisions.csv")
    usual, on_gpu = (
        open_scorer(build(ModelOptions, {"effort": "fast", "device": device}), Progress())
        for device in ("cpu", "cuda")
    )
    assert (on_gpu.encoder.precision, on_gpu.encoder.device) == ("float32", "cuda")
    same_arithmetic = replace(on_gpu, encoder=replace(on_gpu.encoder, device="cpu"))
    scores = [
        score_texts(LocalEngine(), scorer, pairs.text1, pairs.text2, ["probability"])
        for scorer in (usual, same_arithmetic)
    ]
    np.testing.assert_allclose(*scores, atol=0.05)


def test_int8_is_for_cpu_only():
    with pytest.raises(UserError, match="only on CPU"):
        prepare_encoder("any", precision="int8", device="cuda")
