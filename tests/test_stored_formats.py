"""What users stored with a release must open in every later one. Never change these fixtures:
for a new format version, add a folder. tests/fixtures/README.md says how they were made."""

import shutil

import pandas as pd
import pytest

from paraspark.model.folder import BUILT_IN, WEIGHTS
from paraspark.model.scorer import EXPLANATION
from tests.support import ROOT, record, table

pytestmark = pytest.mark.usefixtures("encoder")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old")


@pytest.mark.parametrize("model", ["builtin-1", "train", "spanish_voting"])
def test_a_model_and_a_cache_give_the_stored_results(job, stored, request, model):
    if model == "spanish_voting":
        request.getfixturevalue("apertium")
    job(
        *("score", "--input", stored / "pairs.csv", "--cache", stored / "cache"),
        *("--model", model if model == "builtin-1" else stored / model, "--output", stored / "new"),
    )
    texts = record(stored / "new")["texts"]
    assert (texts["encoded"], texts.get("translated", 0)) == (0, 0)
    expected = pd.read_csv(stored / "probabilities.csv")[model]
    assert list(table(stored / "new").probability) == pytest.approx(list(expected), abs=1e-5)


def test_an_output_is_known_as_finished_and_can_be_replaced(job, stored):
    arguments = "score", "--input", stored / "pairs.csv", "--output", stored / "scored"
    assert "holds a finished run" in job(*arguments, status=2)
    job(*arguments, "--overwrite", "--no-classifier", "--cache", stored / "cache")
    assert table(stored / "scored").probability.isna().all()


@pytest.mark.usefixtures("judge")
@pytest.mark.parametrize(
    ("model", "effort"),
    [
        ("builtin-2", "thorough"),
        ("builtin-2", "fast"),
        ("train", "balanced"),
        ("adapted", "balanced"),
    ],
)
def test_a_cascade_and_its_verdicts_give_the_stored_results(job, tmp_path, model, effort):
    stored = shutil.copytree(ROOT / "tests/fixtures/format-2", tmp_path / "old")
    own = ROOT / "tests/fixtures/format-3" if model == "adapted" else stored
    job(
        *("score", "--input", stored / "pairs.csv", "--cache", stored / "cache", "--explain"),
        *("--model", model if model == "builtin-2" else own / "train", "--effort", effort),
        *("--output", stored / "new"),
    )
    texts = record(stored / "new")["texts"]
    assert (texts["encoded"], texts.get("judged_pairs", 0)) == (0, 0)
    expected = pd.read_csv(own / "results.csv").query("model == @model and effort == @effort")
    results = table(stored / "new")
    assert list(results.probability) == pytest.approx(list(expected.probability), abs=1e-5)
    for name in ("is_paraphrase", "edit", "relation", "decided_by", "reasons"):
        assert list(results[name].fillna("")) == list(expected[name].fillna(""))


@pytest.mark.usefixtures("network")
@pytest.mark.parametrize(
    ("specimen", "model", "effort"),
    [
        ("format-4", "builtin-3", "thorough"),
        pytest.param("format-4", "model.json", "balanced", marks=pytest.mark.slow),
        ("format-4-trained", "model.json", "balanced"),
    ],
)
def test_format_4_and_its_verdicts_give_the_stored_results(job, tmp_path, specimen, model, effort):
    """The first specimen has no small network, and its checksum names the package's weights."""
    stored = shutil.copytree(ROOT / "tests/fixtures" / specimen, tmp_path / "old")
    if specimen == "format-4":
        (stored / WEIGHTS).symlink_to(BUILT_IN["builtin-3"] / WEIGHTS)
    job(
        *(
            "score",
            "--input",
            stored / "pairs.csv",
            "--cache",
            stored / "cache",
            "--effort",
            effort,
        ),
        *("--model", model if model in BUILT_IN else stored, "--output", stored / "new"),
    )
    texts = record(stored / "new")["texts"]
    assert (texts["encoded"], texts["judged_pairs"], texts.get("reread_pairs", 0)) == (0, 0, 0)
    expected = pd.read_parquet(stored / "results.parquet")
    expected = expected.drop(columns=list(EXPLANATION), errors="ignore")
    pd.testing.assert_frame_equal(table(stored / "new")[expected.columns], expected, atol=1e-5)


def test_a_caches_whole_results_can_be_pruned(job, tmp_path):
    """Only the code that wrote them reads them."""
    cache = shutil.copytree(ROOT / "tests/fixtures/format-4-trained/cache", tmp_path / "cache")
    assert list(cache.glob("results/**/*.parquet"))
    job("prune_cache", "--cache", cache, "--unused-days", 0)
    assert not list(cache.rglob("*.parquet"))


@pytest.mark.usefixtures("judge", "network")
@pytest.mark.parametrize(
    ("store", "options"), [("store-1", []), ("store-1", ["--model=builtin-3"]), ("store-2", [])]
)
def test_a_store_gives_its_rows_back_and_takes_more(job, tmp_path, store, options):
    stored = shutil.copytree(ROOT / "tests/fixtures" / store, tmp_path / "old")
    old = pd.read_csv(stored / "groups.csv")
    new = pd.DataFrame({"id": [100], "text": [f"Hello! {old.text[0]}"], "shop": ["north"]})
    pd.concat([old[new.columns], new]).to_parquet(tmp_path / "in.parquet", index=False)
    arguments = "--input", tmp_path / "in.parquet", "--store", stored / "store"
    job("mine", *arguments, *options, "--output", tmp_path / "new")
    groups, facts = table(tmp_path / "new", "groups"), record(tmp_path / "new")
    assert list(groups.representative) == [*old.representative, 0]
    # Their own night has kept its representatives, so here those are copies of themselves.
    assert list(groups.probability[:-1]) == pytest.approx(list(old.probability.fillna(1)))
    is_first = (store, options) == ("store-1", [])
    assert facts["models"]["classifier"]["name"] == ("builtin-2" if is_first else "builtin-3")
    assert options or facts["texts"]["encoded"] == is_first


@pytest.mark.usefixtures("network")
def test_a_store_keeps_its_columns_its_template_and_what_was_kept(job, tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/store-3", tmp_path / "old")
    old = pd.read_csv(stored / "groups.csv")
    new = old[:1].assign(id="new", body=old.body[0].replace("the phone", "my phone"))
    pd.concat([old, new])[["id", "subject", "body"]].to_csv(tmp_path / "in.csv", index=False)
    arguments = "--input", tmp_path / "in.csv", "--store", stored / "store"
    job("mine", *arguments, "--output", tmp_path / "new")
    groups = table(tmp_path / "new", "groups")
    assert list(groups.representative) == [*old.representative, old.id[0]]
    assert record(tmp_path / "new")["store"]["added"] == 1


@pytest.mark.usefixtures("judge", "network")
@pytest.mark.parametrize("store", ["store-1", "store-2", "store-3", "store-4"])
def test_any_store_forgets_a_representative(job, tmp_path, store):
    stored = shutil.copytree(ROOT / "tests/fixtures" / store, tmp_path / "old")

    def rows():
        return pd.read_parquet(list(stored.glob("store/segments/*/rows/*.parquet")))

    before = rows()
    gone = before[before.number == before.query("number != leader").leader.min()]
    gone[["id"]].to_csv(tmp_path / "ids.csv", index=False)
    job("forget", "--store", stored / "store", "--ids", tmp_path / "ids.csv")
    after = rows()
    assert set(after.id) == set(before.id) - set(gone.id)
    assert after.leader.isin(after.query("number == leader").number).all()


@pytest.mark.usefixtures("network")
def test_a_store_knows_its_nights_by_name(job, tmp_path):
    stored = shutil.copytree(ROOT / "tests/fixtures/store-4", tmp_path / "old")
    arguments = "--input", ROOT / "tests/cases/night-corrected.csv", "--store", stored / "store"
    job("mine", *arguments, "--night=monday", "--output", tmp_path / "new")
    assert table(tmp_path / "new", "groups").is_representative.all()
    assert record(tmp_path / "new")["store"]["rows"] == 5
