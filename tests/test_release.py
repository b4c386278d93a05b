"""What release cc52a66 computed and offered. tests/fixtures/README.md says how it was recorded."""

import hashlib
import inspect
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import paraspark
from paraspark.api.calls import RareOptions
from paraspark.cli.main import JOBS
from paraspark.core.digests import digest_of_file, digest_of_folder
from paraspark.core.options import build, options_of
from paraspark.core.progress import Progress
from paraspark.engine.local import LocalEngine
from paraspark.engine.scoring import score_texts
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions
from paraspark.model.packing import unpack
from paraspark.model.scorer import EXPLANATION, RESULTS
from paraspark.tasks.train.examining import FEATURES
from tests.support import ROOT, record, table

RELEASE = ROOT / "tests/fixtures/release-cc52a66"
SURFACE = json.loads((RELEASE / "surface.json").read_text())
PAIRS = pd.read_csv(RELEASE / "pairs.csv", keep_default_na=False)
MODELS = {
    "builtin-1": {"model": "builtin-1"},
    "builtin-1-masked": {"model": "builtin-1", "mask": True},
    "train": {"model": RELEASE / "../format-1/train"},
    "spanish_voting": {"model": RELEASE / "../format-1/spanish_voting"},
}
# All that stored models compute with. Such code may move, but not change.
FROZEN = {
    "legacy/v1": "e5b1ea9f0f09de40",
    "legacy/v2": "b44705b191719cc1",
    "legacy/corrected_vote.py": "34b5f438b33ca13b",
    "model/text": "11774f0ce21fa5df",
    "model/facts": "2ba767969ce73068",
    "model/format4": "b02fc4fa6aba756d",
}


@pytest.mark.parametrize("folder", FROZEN)
def test_what_stored_models_compute_is_never_edited(folder):
    digest = digest_of_file if folder.endswith(".py") else digest_of_folder
    assert digest(ROOT / "paraspark" / folder)[:16] == FROZEN[folder]


def assert_golden(results, name, columns):
    golden = pd.read_parquet(RELEASE / f"{name}.parquet")
    for column in columns:
        expected, actual = golden[column], results[column]
        assert list(actual.isna()) == list(expected.isna()), column
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, atol=1e-5, err_msg=column)
        else:
            assert list(actual.dropna()) == list(expected.dropna()), column


@pytest.fixture
def released_vectors(monkeypatch):
    """int8 rounds a little differently on each kind of CPU, so the release's own are used."""
    stored = pd.concat(map(pd.read_parquet, RELEASE.glob("cache/embeddings/*/*/*/*.parquet")))
    stored = {row.key: row for row in stored.itertuples()}

    def encode(_, texts):
        rows = [stored[hashlib.sha256(text.encode()).digest()[:16]] for text in texts]
        return unpack(row.vector for row in rows), [row.truncated for row in rows]

    monkeypatch.setattr("paraspark.model.encoder.runtime.Int8Encoder.encode", encode)


@pytest.mark.usefixtures("encoder", "apertium", "released_vectors")
@pytest.mark.parametrize("name", MODELS)
def test_every_golden_feature_decision_and_reason(name):
    scorer = open_scorer(build(ModelOptions, MODELS[name]), Progress())
    columns = pd.read_parquet(RELEASE / f"{name}.parquet").columns[1:]
    results = score_texts(LocalEngine(), scorer, PAIRS.text1, PAIRS.text2, list(columns))
    assert_golden(results, name, columns)


@pytest.mark.usefixtures("encoder", "apertium")
@pytest.mark.parametrize("name", ["builtin-1-masked", "spanish_voting"])
def test_spark_gives_the_golden_rows_from_the_releases_cache(job, tmp_path, name):
    cache = shutil.copytree(RELEASE / "cache", tmp_path / "cache")
    options = [f"--{k}" if v is True else f"--{k}={v}" for k, v in MODELS[name].items()]
    source, output = tmp_path / "pairs.parquet", tmp_path / "out"
    PAIRS.to_parquet(source)  # In a CSV, the pair of two empty texts is an empty row.
    job(
        "score",
        "--input",
        source,
        "--explain",
        "--cache",
        cache,
        "--output",
        output,
        *options,
        "--engine=spark",
    )
    assert record(output)["texts"]["encoded"] == 0
    assert_golden(table(output), name, RESULTS + EXPLANATION)


@pytest.mark.parametrize("name", SURFACE["options"])
def test_every_option_is_still_there(name):
    options = options_of(JOBS[name])
    for key, released in SURFACE["options"][name].items():
        rules = json.loads(
            json.dumps({"default": options[key].default, **options[key].metadata}, default=str)
        )
        assert set(released.pop("choices", ())) <= set(rules.get("choices", ()))
        assert released.items() <= rules.items(), key


@pytest.mark.parametrize("name", SURFACE["signatures"])
def test_every_python_argument_is_still_there(name):
    parameters = inspect.signature(getattr(paraspark, name)).parameters.values()
    now = [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in parameters
    ]
    assert [each for each in now if each in SURFACE["signatures"][name]] == SURFACE["signatures"][
        name
    ]
    named = {*inspect.signature(paraspark.mine).parameters, *RareOptions.__annotations__}
    assert set(SURFACE["python_options"]) <= named


def keys_of(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, path)}
    if not isinstance(value, dict):
        return set()
    return {
        key
        for name, item in value.items()
        for key in {f"{path}/{name}", *keys_of(item, f"{path}/{name}")}
    }


@pytest.mark.usefixtures("encoder", "apertium")
@pytest.mark.parametrize("name", SURFACE["runs"])
def test_a_job_writes_the_released_columns_and_keys(job, spark, tmp_path, name):
    released = SURFACE["runs"][name]
    command = [
        RELEASE / word if word == "small.csv" else word for word in released["command"].split()
    ]
    job(*command, "--output", tmp_path)
    for folder, columns in released["tables"].items():
        written = [list(column) for column in spark.read.parquet(f"{tmp_path}/{folder}").dtypes]
        if name == "train":  # Its features are now the network's outputs, as the changelog says.
            columns = [column for column in columns if column[1] != "float"]
            written = [column for column in written if column[0] not in FEATURES]
        assert written[: len(columns)] == columns
    assert keys_of(released["run"]) <= keys_of(record(tmp_path))
    if released["metrics"]:
        assert keys_of(released["metrics"]) <= keys_of(record(tmp_path, "metrics"))


@pytest.mark.usefixtures("encoder")
def test_a_changed_default_model_is_noticed(job, tmp_path, monkeypatch):
    command = "score", "--input", RELEASE / "small.csv", "--output", tmp_path, "--skip-finished"
    job(*command, "--model=builtin-1")
    monkeypatch.setattr("paraspark.model.options.DEFAULT_MODEL", "builtin-1")
    assert "finished already" in job(*command)
    monkeypatch.setattr("paraspark.model.options.DEFAULT_MODEL", "builtin-9")
    assert "other input or settings" in job(*command, status=2)
