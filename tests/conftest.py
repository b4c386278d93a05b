import os
import re
import sys

import pytest
from hypothesis import settings

from tests.support import QUICK_JVM, require, table

SERVERS = ("cluster", "portability")
NEEDS_SPARK = "^arabic_kmeans|^spanish_voting|--engine=spark|viewfs:|table:"

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["SPARK_SUBMIT_OPTS"] = QUICK_JVM
os.environ["PYSPARK_PYTHON"] = sys.executable
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks tests by their fixtures, as pyproject.toml describes the marks.

    A file's tests share a process. Those that start servers share one, and come first: two of
    them at a time would need over 20 GB.
    """
    items.sort(key=lambda item: item.path.parent.name not in SERVERS)
    for item in items:
        folder, uses = item.path.parent.name, set(item.fixturenames)
        item.add_marker(pytest.mark.xdist_group("servers" if folder in SERVERS else item.path.stem))
        if uses & {"data", "apertium", "spanish_pipeline", "browser"} or folder in SERVERS:
            item.add_marker("slow")
        if uses & {"spark", "encoder", "judge", "network"} or item.get_closest_marker("slow"):
            item.add_marker("spark")


@pytest.fixture(scope="session")
def mount(tmp_path_factory):
    """The local folder behind viewfs://test/data."""
    return tmp_path_factory.mktemp("viewfs")


@pytest.fixture(scope="session")
def spark(mount):
    from pyspark.sql import SparkSession

    from paraspark.engine.spark.session import DEFAULTS, LOCAL_DEFAULTS

    own = {
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "2",
        # Hundreds of jobs share this session, and no test reads their plans.
        "spark.driver.memory": "2g",
        "spark.sql.ui.explainMode": "simple",
        "spark.sql.ui.retainedExecutions": "5",
        "spark.ui.retainedJobs": "100",
        "spark.ui.retainedStages": "100",
        "spark.hadoop.fs.viewfs.mounttable.test.link./data": mount.as_uri(),
    }
    session = SparkSession.builder.master("local[2]").config(map=DEFAULTS | LOCAL_DEFAULTS | own)
    session = session.getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.slow)])
def engine(request, tmp_path):
    """Each engine in turn, as a job has it."""
    from paraspark.engine.local import LocalEngine

    if request.param == "local":
        return LocalEngine()
    from paraspark.engine.spark.engine import SparkEngine

    engine = SparkEngine(request.getfixturevalue("spark"), scratch=f"file:{tmp_path}/.scratch")
    engine.storage.omit_checksum_files()
    return engine


@pytest.fixture
def storage(engine):
    return engine.storage


@pytest.fixture
def job(request, caplog):
    """Runs the command in this process, and returns its log. It must end with `status`. Where it
    needs Spark, it gets the shared session."""
    from paraspark.cli.main import run_job

    def run(name, *arguments, status=0):
        words = [str(argument) for argument in arguments]
        if re.search(NEEDS_SPARK, " ".join([name, *words])):
            request.getfixturevalue("spark")
        caplog.clear()
        assert run_job(name, words, on_spark=False) == status, caplog.text
        return "\n".join(caplog.messages)

    return run


@pytest.fixture(scope="session")
def data():
    from pathlib import Path

    folder = os.environ.get("PARASPARK_DATA")
    require(folder and Path(folder).is_dir(), "needs the public data sets in $PARASPARK_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def encoder():
    from paraspark.core.errors import UserError
    from paraspark.model.encoder.files import prepare_encoder
    from paraspark.model.options import DEFAULT_ENCODER

    try:
        return prepare_encoder(DEFAULT_ENCODER)
    except UserError as error:
        require(False, f"needs the default encoder: {error}")


@pytest.fixture(scope="session")
def judge():
    from paraspark.core.errors import UserError
    from paraspark.model.network.files import prepare_network

    try:
        return prepare_network()
    except UserError as error:
        require(False, f"needs the default judge: {error}")


@pytest.fixture(scope="session")
def network(encoder):
    """builtin-3's."""
    from paraspark.core.errors import UserError
    from paraspark.model.folder import BUILT_IN, SMALL, WEIGHTS
    from paraspark.model.network.files import prepare_network

    try:
        return prepare_network(changes=[BUILT_IN["builtin-3"] / name for name in (WEIGHTS, SMALL)])
    except UserError as error:
        require(False, f"needs the default network: {error}")


@pytest.fixture(scope="session")
def fetched(encoder, judge, network, tmp_path_factory):
    from paraspark.cli.main import run_job

    folder = tmp_path_factory.mktemp("fetched")
    for options in ([], ["--model=builtin-2"]):
        assert run_job("fetch", [str(folder), *options]) == 0
    return folder


@pytest.fixture(scope="session")
def undisturbed(spark, data, encoder, tmp_path_factory):
    """A run of score on Spark with some seconds of encoding: its `arguments`, `pairs` and
    `cache`."""
    from types import SimpleNamespace

    import pandas as pd

    from paraspark.cli.main import run_job

    folder = tmp_path_factory.mktemp("undisturbed")
    pairs = pd.read_csv(data / "stsb/stsb-es-dev.csv", names=["text1", "text2", "rating"])
    pairs[::3].to_csv(folder / "in.csv", index=False)
    arguments = "score", "--engine=spark", "--no-classifier", f"--input={folder}/in.csv"
    assert run_job("score", [*arguments[1:], f"--output={folder}/o", f"--cache={folder}/c"]) == 0
    return SimpleNamespace(arguments=arguments, pairs=table(folder / "o"), cache=folder / "c")


@pytest.fixture(scope="session")
def aravec(data, tmp_path_factory):
    """A model in AraVec's layout and spelling, trained on Arabic Wikipedia: its folder and zip."""
    import gzip
    import shutil
    from itertools import islice

    from gensim.models import Word2Vec

    from paraspark.papers.aravec import aravec_spelling, lookup_words

    with gzip.open(data / "arwiki/sentences.txt.gz", "rt", encoding="utf-8") as lines:
        corpus = [[aravec_spelling(w) for w in lookup_words(line)] for line in islice(lines, 4000)]
    model = Word2Vec(corpus, vector_size=20, sg=1, min_count=2, epochs=2, workers=1)
    folder = tmp_path_factory.mktemp("aravec") / "full_uni_sg_20_wiki"
    folder.mkdir()
    model.save(str(folder / "full_uni_sg_20_wiki.mdl"), sep_limit=0)
    return model.wv, folder, shutil.make_archive(str(folder), "zip", folder)


@pytest.fixture(scope="session")
def apertium():
    from paraspark.papers.apertium import Apertium

    translator = Apertium(timeout=20)
    require(translator.problem() is None, f"needs Apertium: {translator.problem()}")
    return translator


@pytest.fixture(scope="session")
def spanish_pipeline():
    from paraspark.core.errors import UserError
    from paraspark.papers.spacy_pipelines import SPANISH, find_pipeline

    try:
        return find_pipeline(SPANISH, language="es", parser=True)
    except UserError as error:
        require(False, f"needs a Spanish spaCy pipeline: {error}")


@pytest.fixture
def service():
    """A translation server on 127.0.0.1."""
    from tests.papers.server import serve

    with serve() as running:
        yield running


@pytest.fixture
def browser():
    """A page in the system's Chromium. Its `problems` are its errors and requests to any host."""
    import shutil

    from playwright.sync_api import sync_playwright

    require(program := shutil.which("chromium"), "needs chromium on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as own,
    ):
        page = own.new_context(offline=True).new_page()
        page.problems = []
        page.on("pageerror", page.problems.append)
        page.on("dialog", page.problems.append)
        page.on("console", lambda line: line.type == "error" and page.problems.append(line.text))
        page.on(
            "request", lambda r: r.url.startswith(("http", "ws")) and page.problems.append(r.url)
        )
        yield page
