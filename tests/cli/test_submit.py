import sys
from itertools import pairwise

import pytest

from paraspark.cli import environment
from paraspark.cli.submit import with_environment
from paraspark.core.errors import UserError

JOB = ["jobs/score.py", "--dataset", "sample"]


@pytest.fixture(autouse=True)
def unpacked(monkeypatch, tmp_path):
    def name(*, torch):
        return tmp_path / ("torch" if torch else "plain")

    monkeypatch.setattr(environment, "packed_environment", name)


def archives(*arguments, **variables):
    found = with_environment(list(map(str, arguments)), variables)
    return dict(pairwise(found)).get("--archives")


@pytest.mark.parametrize(
    "options",
    [[], ["--master", "local[2]"], ["--master=yarn", "--conf", "spark.pyspark.python=/env/python"]],
)
def test_a_local_master_and_a_chosen_python_are_left_alone(options):
    assert with_environment([*options, *JOB], {}) == [*options, *JOB]


def test_a_cluster_is_found_wherever_it_is_named(tmp_path):
    (tmp_path / "spark-defaults.conf").write_text("# spark.master local\nspark.master = yarn\n")
    expected = f"{tmp_path.as_uri()}/plain#paraspark-environment"
    assert archives("-v", "--master", "yarn", *JOB) == expected
    assert archives("--conf", "spark.master=yarn", *JOB) == expected
    assert archives(*JOB, MASTER="yarn") == expected
    assert archives(*JOB, SPARK_CONF_DIR=str(tmp_path)) == expected
    assert archives("--properties-file", tmp_path / "spark-defaults.conf", *JOB) == expected
    assert archives("--master", "local", *JOB, SPARK_CONF_DIR=str(tmp_path)) is None


def test_the_users_archives_stay_and_the_driver_runs_here():
    assert archives("--master=yarn", "--archives", "a.zip#a", *JOB).startswith("a.zip#a,file:")
    found = with_environment(["--master=yarn", *JOB], {})
    assert found[-4:] == [f"spark.pyspark.driver.python={sys.executable}", *JOB]
    with pytest.raises(UserError, match="--deploy-mode client"):
        archives("--master=yarn", "--deploy-mode", "cluster", *JOB)


def test_torch_goes_only_where_it_is_needed():
    assert "/torch#" in archives("--master=yarn", *JOB, "--precision", "float32")
    assert "/torch#" in archives("--master=yarn", *JOB, PARASPARK_SHIP_TORCH="1")
    plain, full = (set(environment.needed_packages(torch=torch)) for torch in (False, True))
    assert {"ctranslate2", "pandas", "spacy"} <= plain
    assert {"torch", "transformers"} <= full - plain
    assert "pyspark" not in full
