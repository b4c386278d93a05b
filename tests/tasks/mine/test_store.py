import json
import shutil

import pandas as pd
import pytest

import paraspark
from paraspark.core.errors import UserError
from paraspark.engine.local import LocalEngine
from paraspark.tasks.mine import growth
from paraspark.tasks.mine.store import Store
from tests.support import BIN, ROOT, record, run, snapshot, table, write_csv

pytestmark = pytest.mark.usefixtures("encoder")
HEADER = "id", "text", "votes"
FIRST = [
    ("a", "How do I reset my password?", 1),
    ("b", "The shop accepts credit cards.", 1),
    ("c", "How can I reset my password?", 2),
    ("d", " ", 1),
]
SECOND = [
    ("e", "<p>How do I reset my password? Thanks, Eva</p>", 9),
    ("f", "The shop takes credit cards.", 9),
    ("g", "Do you ship to Canada?", 1),
    ("h", "Do you deliver to Canada?", 5),
    ("i", "The shop does not accept credit cards.", 1),
    FIRST[0],
]


def night(folder, name, rows):
    source = write_csv(folder / f"{name}.csv", HEADER, *rows)
    return "mine", "--input", source, "--store", folder / "store", "--output", folder / name


def content(store):
    """What a store holds, apart from the names of its files."""
    (manifest,) = (json.loads(path.read_text()) for path in store.glob("store-*.json"))
    del manifest["outputs"], manifest["repeats"]
    names = [segment.pop("name") for segment in manifest["segments"]]
    assert sorted(names) == [f"segments/{p.name}" for p in sorted(store.glob("segments/*"))]
    assert {path.name[:5] for path in store.iterdir()} <= {"store", "segme", "repea"}
    parts = "rows", "representatives", "pairs"
    return manifest, [table(store / name, part).to_csv() for name in names for part in parts]


@pytest.fixture(scope="module")
def filled(network, tmp_path_factory):
    """A folder with the store after the first night as `before`, and after the second."""
    from paraspark.cli.main import run_job

    folder = tmp_path_factory.mktemp("nights")
    options = "--id", "id", "--keep-by", "votes", "--neighbours", 5, "--threshold", 0.6
    assert (
        run_job("mine", list(map(str, night(folder, "first", FIRST)[1:] + options)), on_spark=False)
        == 0
    )
    shutil.copytree(folder / "store", folder / "before")
    assert run_job("mine", list(map(str, night(folder, "second", SECOND)[1:])), on_spark=False) == 0
    return folder


@pytest.fixture
def folder(filled, tmp_path):
    shutil.copytree(filled / "store", tmp_path / "store")
    return tmp_path


def test_rows_go_to_stored_representatives_or_to_todays(filled):
    assert list(table(filled / "first", "groups").representative) == ["c", "b", "c", "d"]
    groups, pairs = table(filled / "second", "groups"), table(filled / "second")
    assert list(groups.representative) == ["c", "b", "h", "h", "i", "c"]
    assert list(groups.group_size) == [3, 2, 2, 2, 1, 3]
    assert list(groups.is_representative) == list(groups.id == groups.representative)
    matches = pairs[pairs.is_paraphrase]
    assert list(matches.id1 + matches.id2) == ["ac", "ae", "bf", "gh"]
    facts = record(filled / "second")
    assert facts["texts"]["encoded"] == 4
    assert facts["store"] == {"generation": 2, "rows": 8, "representatives": 4, "added": 5}
    assert (facts["settings"]["neighbours"], facts["settings"]["threshold"]) == (5, 0.6)


@pytest.mark.parametrize(("name", "rows"), [("first", FIRST), ("second", SECOND)])
def test_a_night_run_again_gives_the_same_and_changes_nothing(
    job, filled, folder, capsys, name, rows
):
    before = snapshot(folder / "store")
    job(*night(folder, name, rows))
    assert "Nothing was searched" in capsys.readouterr().out
    assert snapshot(folder / "store") == before
    for part in ("groups", "pairs"):
        pd.testing.assert_frame_equal(table(folder / name, part), table(filled / name, part))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([("z", "New.", 1), ("b", "Changed.", 1)], [], 'id "b" is in the store'),
        ([("z", "New.", 1), ("b", "", 1)], [], 'another text, "The shop accepts'),
        ([], ["--neighbours", 10], "which was filled with --neighbours 5"),
        ([], ["--effort", "fast"], "with --effort balanced"),
        ([], ["--model", "builtin-1"], "with --model builtin-3"),
        ([], ["--no-classifier"], "without --no-classifier"),
        ([], ["--within", "votes"], "without --within"),
        ([], ["--passages"], "not both"),
        ([], ["--output", "FOLDER"], "which this run needs"),
        ([], ["--store", "FOLDER/new"], "--store needs --id"),
        ([], ["--store", "FOLDER", "--output", "FOLDER-out"], "is not a store"),
        ([], ["--output", "FOLDER/store/segments/out"], "inside the store"),
    ],
)
def test_mistakes_change_nothing(job, folder, rows, options, message):
    arguments = night(folder, "out", rows)
    before = snapshot(folder)
    options = [str(option).replace("FOLDER", str(folder)) for option in options]
    assert message in job(*arguments, *options, status=2)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda manifest: manifest.write_text("{"), "is damaged"),
        (lambda manifest: manifest.write_text('{"format_version": 5}'), "Upgrade paraspark"),
        (lambda manifest: manifest.unlink(), "lacks its store-"),
        (lambda manifest: shutil.rmtree(manifest.parent / "segments"), "lacks segments/"),
    ],
)
def test_a_damaged_store_is_left_alone(job, folder, damage, message):
    damage(next(folder.glob("store/store-*.json")))
    before = snapshot(folder / "store")
    assert message in job(*night(folder, "out", SECOND), status=2)
    assert snapshot(folder / "store") == before


def test_a_store_moves_to_builtin_3_and_its_decisions_stand(job, tmp_path):
    """builtin-2 takes "cd ." for "cd ..", and keeps both in that spelling."""
    first = [("a", "cd ..", 1), ("b", "cd .", 1), ("c", "<p>Do you ship to Canada?</p>", 1)]
    job(
        *night(tmp_path, "first", first),
        "--id=id",
        "--model=builtin-2",
        "--effort=fast",
        "--neighbours=5",
    )
    assert list(table(tmp_path / "first", "groups").representative) == ["a", "a", "c"]
    job(*night(tmp_path, "move", first), "--model=builtin-3")
    assert table(tmp_path / "move", "groups").equals(table(tmp_path / "first", "groups"))
    assert record(tmp_path / "move")["store"]["generation"] == 2
    later = [("d", "cd .", 1), ("e", "cd ..", 1), ("f", "Do you ship to Canada?", 1)]
    job(*night(tmp_path, "later", [*first, *later, ("g", "Do you deliver to Canada?", 1)]))
    groups, facts = table(tmp_path / "later", "groups"), record(tmp_path / "later")
    assert list(groups.representative) == ["a", "a", "c", "d", "a", "c", "c"]
    classifier = facts["models"]["classifier"]
    assert (classifier["name"], classifier["effort"]) == ("builtin-3", "balanced")
    assert facts["settings"]["neighbours"] == 5
    said = job(*night(tmp_path, "back", later), "--model=builtin-2", status=2)
    assert "filled with --model builtin-3" in said


def test_one_writer_at_a_time(job, folder):
    with Store(LocalEngine(), str(folder / "store")).writing():
        assert "Another run is writing" in job(*night(folder, "out", SECOND), status=2)


@pytest.mark.slow
def test_a_killed_driver_leaves_no_trace(job, filled, tmp_path):
    """What is on disk before each rename and delete is what a kill there would leave."""
    shutil.copytree(filled / "before", tmp_path / "live/store")
    arguments = night(tmp_path / "live", "out", SECOND)
    run(BIN / "python", ROOT / "tests/tasks/mine/dying.py", tmp_path, *arguments, status=-9)
    states = sorted(tmp_path.glob("state-*"))
    assert len(states) >= 5
    for state in states:
        job(*night(state, "out", SECOND), "--overwrite")
        assert content(state / "store") == content(filled / "store"), state
        for part in ("groups", "pairs"):
            assert table(state / "out", part).equals(table(filled / "second", part)), state


def test_a_finished_night_is_done_again_for_a_store_that_lacks_it(job, filled, folder):
    arguments = *night(folder, "out", SECOND), "--skip-finished", "--overwrite"
    job(*arguments)
    assert "finished already" in job(*arguments)
    shutil.rmtree(folder / "store")
    shutil.copytree(filled / "before", folder / "store")
    job(*arguments)
    assert record(folder / "out")["store"]["added"] == 5


@pytest.mark.parametrize("on_spark", [False, True])
def test_nights_through_clusters_and_compaction(spark, data, mount, monkeypatch, on_spark):
    """pandas reaches a store on Hadoop through the session."""
    monkeypatch.setattr(growth, "INDEXED_FROM", 150)
    rows = pd.read_csv(data / "banking77/train.tsv.gz", sep="\t")[:900]
    rows = rows.sample(frac=1, random_state=0, ignore_index=True).rename_axis("n").reset_index()
    rows["shop"] = rows.n % 2
    options = {"id": "n", "within": "shop", "no_classifier": True}
    name = f"store [{on_spark}]"
    store, groups, indexes = f"viewfs://test/data/{name}", [], []
    for start, end in ((0, 100), (100, 300), (300, 330), (330, 800), (800, 900)):
        night = spark.createDataFrame(rows[start:end]) if on_spark else rows[start:end]
        mined = paraspark.mine(night, store=store, **({} if start else options)).groups
        groups.append(mined.toPandas().set_axis(range(start, end)) if on_spark else mined)
        indexes.append([path.name[:9] for path in (mount / name).glob("indexes/*.npy")])
    assert [list(map(int, names)) for names in indexes] == [[], [2], [2], [4], [4]]
    assert len(list((mount / name).glob("segments/*"))) == 2
    groups = pd.concat(groups)
    assert groups.is_representative[groups.representative].all()
    assert list(groups.shop[groups.representative]) == list(groups.shop)
    whole = paraspark.mine(rows, **options).groups
    assert (groups.representative == whole.representative).mean() > 0.97
    with pytest.raises(UserError, match="other --within keys"):
        paraspark.mine(rows[:1].assign(shop=5, n=0.0), store=store)
