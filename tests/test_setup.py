"""Setting up. Bare spark-submit and the installed command run their jobs in jobs/."""

import shutil
import tomllib

import pytest

from tests.support import ROOT, run


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("command", [["./spark-submit.sh", "x.py"], ["paraspark", "arabic-kmeans"]])
def test_missing_or_old_java_names_the_fix(tmp_path, command):
    said = run(*command, status=2, JAVA_HOME=str(tmp_path))
    assert "Java was not found" in said
    assert "apt install" in said
    script(tmp_path / "bin/java", "echo 'openjdk version \"1.8.0_402\"' >&2")
    assert "is Java 8" in run(*command, status=2, JAVA_HOME=str(tmp_path))


def test_wrong_python_names_the_fix(tmp_path):
    old = script(tmp_path / "python3", '[ "$1" = --version ] && echo Python 3.9.2')
    variables = {"PARASPARK_PYTHON": str(old), "PARASPARK_VENV": str(tmp_path / "venv")}
    said = run("./spark-submit.sh", "--setup", status=2, **variables)
    assert "needs Python 3.11, 3.12 or 3.13" in said
    assert "Python 3.9.2" in said


def test_failed_install_is_resumed_and_a_finished_one_is_not_repeated(tmp_path):
    venv = tmp_path / "venv"
    half_written = venv / "lib/python3.11/site-packages/numpy-2.dist-info"
    half_written.mkdir(parents=True)
    pip = (
        f'[ "$3" != install ] || {{ echo call $7 >> {tmp_path}/calls; [ -e {tmp_path}/online ]; }}'
    )
    script(
        venv / "bin/python", f'[ "$1" != -P ] || echo "submitted $4 with $SPARK_CONF_DIR"\n{pip}'
    )
    assert "resume" in run("./spark-submit.sh", "a.py", status=2, PARASPARK_VENV=str(venv))
    assert not half_written.exists()
    (tmp_path / "online").touch()
    for _ in range(2):
        said = run("./spark-submit.sh", "a.py", PARASPARK_VENV=str(venv))
    assert said.strip() == f"submitted a.py with {ROOT}/conf"
    assert (tmp_path / "calls").read_text().count("call") == 2
    for _ in range(2):
        run("./spark-submit.sh", "--setup", "torch", PARASPARK_VENV=str(venv))
    calls = (tmp_path / "calls").read_text().splitlines()
    assert [call.rpartition("[")[2] for call in calls[1:]] == [
        "connect,delta]",
        "connect,delta,torch]",
    ]


def test_the_launcher_on_a_mac(tmp_path):
    uname = '[ "$1" = -s ] && echo Darwin || echo Darwin $CHIP'
    script(tmp_path / "bin/uname", uname)
    script(tmp_path / "venv/bin/python", '[ "$1" != -P ] || echo "submitted in $LC_ALL"')
    for tool in ("bash", "cat", "cksum", "dirname", "java"):  # No flock, and no locale.
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    mac = {"PATH": str(tmp_path / "bin"), "PARASPARK_VENV": str(tmp_path / "venv")}
    assert "Intel Mac" in run("./spark-submit.sh", "a.py", status=2, CHIP="x86_64", **mac)
    assert "submitted in en_US.UTF-8" in run("./spark-submit.sh", "a.py", CHIP="arm64", **mac)


@pytest.mark.parametrize(
    "command", [["./spark-submit.sh", "x.py"], ["paraspark", "score", "--engine=spark"]]
)
def test_an_unsupported_spark_home_is_refused_by_name(tmp_path, command):
    assert f"({tmp_path}) holds no Spark" in run(*command, status=2, SPARK_HOME=str(tmp_path))
    script(tmp_path / "bin/spark-class", "")
    script(tmp_path / "jars/spark-core_2.12-3.4.1-amzn-2.jar", "")
    said = run(*command, status=2, SPARK_HOME=str(tmp_path))
    assert f"SPARK_HOME ({tmp_path}) is Spark 3.4.1" in said


def test_the_small_install_has_the_packages_own_bounds():
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert set((ROOT / "requirements-own-spark.txt").read_text().splitlines()[1:]) < set(whole)
    assert (ROOT / "requirements-small.txt").read_text().splitlines()[-1] in whole
