"""The launcher's last step: spark-submit, with the executors' environment if they need one."""

import logging
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from paraspark.cli.main import JOBS
from paraspark.cli.parsing import parse
from paraspark.core.errors import UserError
from paraspark.core.options import values_of
from paraspark.core.progress import log
from paraspark.core.spark_home import spark_home
from paraspark.core.stopping import stopping_cleanly
from paraspark.model.hub import require_torch

UNPACKED = "paraspark-environment"
SWITCHES = ("-v", "--verbose", "--supervise", "--load-spark-defaults", "-h", "--help", "--version")
PROPERTIES = {
    "--master": "spark.master",
    "--archives": "spark.archives",
    "--deploy-mode": "spark.submit.deployMode",
}
PROPERTY = re.compile(r"^\s*(spark\.[^\s=:]+)\s*[=:]?[ \t]*(.*?)\s*$", re.MULTILINE)


def with_environment(arguments: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """spark-submit's arguments. They stay as they are on a local master, and where the user has
    named the executors' Python."""
    options, place = _options(arguments)
    told = _properties(options, variables)
    master = told.get("spark.master") or variables.get("MASTER") or "local"
    if place == len(arguments) or re.fullmatch(r"local(\[.*\])?", master):
        return list(arguments)
    if python := told.get("spark.pyspark.python") or variables.get("PYSPARK_PYTHON"):
        log.info("No environment is shipped, since you chose the executors' Python: %s", python)
        return list(arguments)
    if (told.get("spark.submit.deployMode") or variables.get("DEPLOY_MODE")) == "cluster":
        raise UserError(
            "The launcher ships an environment for executors only, so the driver must run here. "
            "Use --deploy-mode client, or set spark.pyspark.python to a Python with paraspark."
        )
    torch = _needs_torch(arguments[place:]) or variables.get("PARASPARK_SHIP_TORCH") == "1"
    from paraspark.cli.environment import packed_environment

    if torch:
        require_torch("This job")
    archive = f"{packed_environment(torch=torch).as_uri()}#{UNPACKED}"
    added = ["--archives", ",".join(filter(None, [told.get("spark.archives"), archive]))]
    added += ["--conf", f"spark.pyspark.python=./{UNPACKED}/bin/python"]
    if not (told.get("spark.pyspark.driver.python") or variables.get("PYSPARK_DRIVER_PYTHON")):
        added += ["--conf", f"spark.pyspark.driver.python={sys.executable}"]
    return [*arguments[:place], *added, *arguments[place:]]


def _options(arguments: Sequence[str]) -> tuple[list[tuple[str, str]], int]:
    """spark-submit's own options, and the place of the job's file after them."""
    options, rest = [], list(arguments)
    while rest and rest[0].startswith("-"):
        name, equals, value = rest.pop(0).partition("=")
        options.append((name, value if equals or name in SWITCHES or not rest else rest.pop(0)))
    return options, len(arguments) - len(rest)


def _properties(options: list[tuple[str, str]], variables: Mapping[str, str]) -> dict[str, str]:
    """What the user has told Spark, in Spark's order of precedence."""
    last = dict(options)
    files = [last["--properties-file"]] if "--properties-file" in last else []
    if not files or "--load-spark-defaults" in last:
        files.insert(0, f"{variables.get('SPARK_CONF_DIR')}/spark-defaults.conf")
    files += [value for name, value in options if name == "--extra-properties-file"]
    told: dict[str, str] = {}
    for file in filter(Path.is_file, map(Path, files)):  # Spark says so if one is missing.
        told |= dict(PROPERTY.findall(file.read_text(encoding="utf-8", errors="replace")))
    told |= dict(value.partition("=")[::2] for name, value in options if name in ("--conf", "-c"))
    return told | {key: last[name] for name, key in PROPERTIES.items() if name in last}


def _needs_torch(command: Sequence[str]) -> bool:
    """This also stops at a mistake in the job's options, before anything is packed."""
    if (job := Path(command[0]).stem) not in JOBS:
        return False
    values = values_of(parse(JOBS[job], command[1:]))
    return values.get("precision") == "float32" or values.get("device", "cpu") != "cpu"


def main() -> NoReturn:
    log.addHandler(logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    try:
        with stopping_cleanly():
            home = spark_home()
            arguments = with_environment(sys.argv[1:], os.environ)
    except UserError as error:
        log.error("Error: %s", error)
        sys.exit(2)
    program = (home[0] / "bin" if home else Path(sys.executable).parent) / "spark-submit"
    os.execv(program, [str(program), *arguments])


if __name__ == "__main__":
    main()
