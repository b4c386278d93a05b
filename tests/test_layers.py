import re

from tests.support import ROOT

SPARK_LAYERS = ["cli", "workflows", "tables", "steps", "runtime"]


def imports():
    for path in (ROOT / "paraspark").glob("*/*.py"):
        for name in re.findall(r"^\s*(?:from|import) ([\w.]+)", path.read_text(), re.MULTILINE):
            yield path, name.split(".")


def test_plain_code_never_imports_spark():
    plain = [(path, name) for path, name in imports() if path.parent.name not in SPARK_LAYERS]
    assert plain
    assert [(path, name) for path, name in plain if name[0] in ("pyspark", "py4j")] == []


def test_imports_point_down():
    def depth(package):
        return SPARK_LAYERS.index(package) if package in SPARK_LAYERS else len(SPARK_LAYERS)

    own = [(path, name[1]) for path, name in imports() if name[0] == "paraspark" and name[1:]]
    assert [(path, to) for path, to in own if depth(to) < depth(path.parent.name)] == []
