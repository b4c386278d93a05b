"""Nights that are corrected, rows that are sent again, and rows that are forgotten."""

import json
import shutil

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paraspark
from tests.support import BIN, ROOT, run, snapshot, table, write_csv

pytestmark = pytest.mark.usefixtures("network")
CASES = ROOT / "tests/cases"
ENGINES = ["local", pytest.param("spark", marks=pytest.mark.slow)]
SECRET = "My zebra Quintessa needs a refund."
MONDAY = [("a", SECRET), ("b", "Do you ship to Peru?"), ("c", "My zebra needs a refund.")]
TUESDAY = [("d", "Do you deliver to Peru?"), ("e", "Do you deliver to Peru?"), ("f", "Hello there")]


@pytest.fixture
def night(job, tmp_path):
    def night(name, rows, *options, status=0):
        """The ids that it keeps."""
        source = write_csv(tmp_path / f"{name}.csv", ("id", "text"), *rows)
        files = "--input", source, "--store", tmp_path / "store", "--output", tmp_path / name
        night.said = job("mine", *files, "--id=id", "--overwrite", *options, status=status)
        return status or "".join(pd.read_csv(tmp_path / name / "kept.csv")["id"])

    return night


def stored(store, part="rows"):
    return pd.read_parquet(list(store.glob(f"segments/*/{part}/*.parquet")))


def forgetting(folder, *ids):
    source = write_csv(folder / "ids.csv", ["id"], *([each] for each in ids))
    return "forget", "--store", folder / "store", "--ids", source


@pytest.mark.parametrize("engine_name", ENGINES)
@pytest.mark.parametrize("named", [False, True])
def test_a_corrected_night_replaces_itself(job, tmp_path, engine_name, named):
    for source, kept in (("night", [10, 11, 13]), ("night-corrected", [10, 12, 13])):
        out = tmp_path / (source if named else "out")
        options = "--id=id", "--overwrite", f"--engine={engine_name}", *["--night=1"][:named]
        job(
            "mine",
            f"--input={CASES}/{source}.csv",
            f"--store={tmp_path}/s",
            "--output",
            out,
            *options,
        )
        assert pd.read_csv(out / "kept.csv")["id"].tolist() == kept
    assert sorted(stored(tmp_path / "s")["id"]) == ["10", "12", "13"]


@pytest.mark.slow
def test_the_nightly_script_replaces_its_day(tmp_path):
    (day := tmp_path / "incoming/2026-03-01").mkdir(parents=True)
    command = ROOT / "conf/nightly.sh", "--mine", tmp_path, day.name, "--master", "local[2]"
    paraspark.mine(
        pd.read_csv(CASES / "night.csv", dtype=str),
        id="id",
        store=tmp_path / "store",
        night=day.name,
    )
    shutil.copy(CASES / "night-corrected.csv", day)
    run(*command, "--conf", "spark.scheduler.minRegisteredResourcesRatio=0")
    assert pd.read_csv(next(tmp_path.glob("mined/*/kept/*.csv")))["id"].tolist() == [10, 12, 13]


def test_a_correction_restores_what_later_nights_deleted(night, tmp_path):
    night("monday", MONDAY)
    assert night("tuesday", TUESDAY, "--skip-finished") == "f"
    assert night("monday", [MONDAY[0], ("c", "Are you hiring?")]) == "ac"
    assert "../tuesday" in night.said
    assert table(tmp_path / "monday", "restored").to_numpy().tolist() == [list(TUESDAY[0])]
    assert night("tuesday", TUESDAY, "--skip-finished") == "df"
    night("tuesday", TUESDAY, "--skip-finished")
    assert "finished already" in night.said


def test_one_folder_may_take_each_night_in_turn(night, tmp_path):
    night("out", MONDAY)
    assert night("out", [*TUESDAY, MONDAY[0]]) == "fa"  # The output that had it is gone.
    assert night("out", [*TUESDAY, MONDAY[0]]) == "fa"
    assert len(stored(tmp_path / "store")) == 6


def test_a_night_from_before_format_4_is_known_by_its_run_json(night, tmp_path):
    night("monday", [("a", "I want a refund."), ("b", "I want a refund.")])
    manifest, finished = next(tmp_path.glob("store/store-*.json")), tmp_path / "monday/run.json"
    for path, keys in (
        (manifest, ("nights", "outputs", "outdated", "repeats", "repeats_from")),
        (finished, ("night",)),
    ):
        path.write_text(
            json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k not in keys})
        )
    assert night("monday", [("b", "I want a refund.")]) == "b"


def test_a_row_that_is_sent_again_is_kept_once(night, tmp_path):
    assert night("monday", MONDAY[:2]) == "ab"
    again = [("b", "<p>Do you ship to Peru?</p> "), TUESDAY[2]]
    assert night("tuesday", again) == night("tuesday", again) == night("elsewhere", again) == "f"
    assert pd.read_csv(tmp_path / "tuesday/removed.csv")["duplicate_of"].tolist() == ["b"]
    assert night("monday", MONDAY[:2]) == "ab"
    assert night("wednesday", MONDAY[:1]) == ""


def test_a_dropped_row_goes_to_the_night_that_sent_it_again(job, night, tmp_path, capsys):
    night("monday", MONDAY[:2])
    assert night("tuesday", MONDAY[1:2], "--skip-finished") == ""
    assert night("monday", MONDAY[:1]) == "a"
    assert table(tmp_path / "monday", "restored")["id"].tolist() == ["b"]
    assert night("tuesday", MONDAY[1:2], "--skip-finished") == "b"
    assert night("wednesday", MONDAY[:2]) == ""
    job(*forgetting(tmp_path, "b"))
    assert "outputs too: ../tuesday, ../wednesday." in capsys.readouterr().out


def test_a_correction_honours_keep_by_and_keep(tmp_path):
    def kept(ranks, text="Where is my card?", **more):
        rows = pd.DataFrame({"id": range(len(ranks)), "text": text, "rank": ranks})
        options = {"id": "id", "keep_by": "rank", "store": tmp_path / "store", "night": "monday"}
        return paraspark.mine(rows, **options, **more).kept["id"].tolist()

    assert [kept([5, 1]), kept([5, 9]), kept([5, 9, 99])] == [[0], [1], [2]]
    assert kept([5, 9, 99], keep=[0]) == kept([5, 9, 99], "Where is my parcel?") == [0, 2]


def test_a_real_change_is_shown_where_it_is(night):
    opening = "I have been a customer of yours for a great many years now, and I would like to "
    night("monday", [("a", opening + "close my account.")])
    night("tuesday", [("a", opening + "open an account.")], status=2)
    assert all(f"like to {rest}" in night.said for rest in ("close my", "open an"))


def test_an_unknown_key_matches_nothing(tmp_path):
    rows = pd.DataFrame(
        {"id": range(6), "text": "Where is my card?", "who": ["a", "a", "", " ", None, None]}
    )
    assert paraspark.mine(rows, within="who").kept["id"].tolist() == [0, 2, 3, 4, 5]
    assert paraspark.mine(rows, against=rows, within="who").kept["id"].tolist() == [2, 3, 4, 5]
    options = {"id": "id", "within": "who", "store": tmp_path / "store"}
    paraspark.mine(rows, **options)
    assert paraspark.mine(rows.assign(id=rows["id"] + 6), **options).kept["id"].tolist() == [
        8,
        9,
        10,
        11,
    ]


@pytest.mark.parametrize("engine_name", ENGINES)
def test_a_forgotten_text_leaves_every_file(job, night, tmp_path, capsys, engine_name):
    night("monday", MONDAY, "--explain")
    night("tuesday", TUESDAY)
    store = tmp_path / "store"
    assert "Quintessa" in stored(store, "pairs").to_csv()
    said = job(*forgetting(tmp_path, "a", "b", "nobody"), f"--engine={engine_name}")
    assert "no row for 1 id(s): nobody" in said
    assert "are representatives now: d. " in capsys.readouterr().out
    files = [path for path in store.rglob("*") if path.is_file()]
    texts = [
        pd.read_parquet(f).to_csv() if f.suffix == ".parquet" else f.read_text() for f in files
    ]
    assert not any("Quintessa" in text or "ship to" in text for text in texts)
    assert night("tuesday", TUESDAY) == "df"
    assert night("wednesday", [("a", "Do you deliver to Peru?"), ("g", "Are you hiring?")]) == "g"


def test_a_store_can_forget_everything_and_go_on(job, night, tmp_path):
    assert "no store" in job(*forgetting(tmp_path, "a"), status=2)
    night("monday", MONDAY)
    job(*forgetting(tmp_path, *"abc"))
    assert not list(tmp_path.glob("store/segments/*"))
    assert night("tuesday", TUESDAY) == "df"


@pytest.mark.slow
def test_forget_survives_a_kill(job, night, tmp_path):
    """What is on disk before each rename and delete is what a kill there would leave."""
    night("monday", MONDAY + TUESDAY)
    shutil.copytree(tmp_path / "store", tmp_path / "live/store")
    run(
        BIN / "python",
        ROOT / "tests/tasks/mine/dying.py",
        tmp_path,
        *forgetting(tmp_path / "live", "b"),
    )
    states = sorted(tmp_path.glob("state-*"))
    assert len(states) >= 3
    for state in states:
        job(*forgetting(state, "b"))
        assert stored(state / "store").equals(stored(tmp_path / "live/store"))
        assert len(snapshot(state / "store")) == len(snapshot(tmp_path / "live/store"))


TEXTS = ["I want a refund.", "I want a refund", "I would like a refund.", "Are you hiring?"] * 2
NIGHT = st.tuples(st.sampled_from("xyz"), st.sets(st.integers(0, len(TEXTS) - 1), max_size=4))


@settings(max_examples=25)
@given(st.lists(NIGHT, min_size=2, max_size=5))
def test_the_nights_together_keep_each_text_once(tmp_path_factory, nights):
    store, latest = tmp_path_factory.mktemp("nights") / "store", {}
    options = {"id": "id", "store": store, "no_classifier": True}
    for name, ids in nights:
        latest[name] = pd.DataFrame([(str(n), TEXTS[n]) for n in ids], columns=["id", "text"])
        paraspark.mine(latest[name], night=name, **options)
    mined = [paraspark.mine(rows, night=name, **options) for name, rows in latest.items()]
    kept = pd.concat([each.kept for each in mined])
    assert kept["text"].is_unique
    assert {own for each in mined for own in each.removed["duplicate_of"]} <= set(kept["id"])
    if every := set(pd.concat(latest.values())["id"]):
        assert sorted(stored(store)["id"]) == sorted(every)
