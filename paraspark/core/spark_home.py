"""Finding Spark, which is the one in `$SPARK_HOME` or else pip's, and Java."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from paraspark.core.errors import UserError

OLDEST, PAST_NEWEST = (3, 5), (5, 0)
CORE_JAR = re.compile(r"spark-core_[\d.]+-(\d+\.\d+\.\d+).*\.jar")

OLDEST_JAVA = 17


def release_of(version: str) -> tuple[int, ...]:
    """The major and minor number. Vendors add their own endings, as in 3.5.2-amzn-1."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def require_supported(version: str, whose: str, advice: str = "") -> None:
    if not OLDEST <= release_of(version) < PAST_NEWEST:
        raise UserError(f"{whose} is Spark {version}, and paraspark needs 3.5 or 4.x.{advice}")


def spark_home() -> tuple[Path, str] | None:
    """The folder and its version, checked. A vendor's jars may not tell the version."""
    if not (home := os.environ.get("SPARK_HOME")):
        return None
    advice = " Point it at another, or unset it to use the one that pip installed."
    if not Path(home, "bin/spark-class").is_file():
        raise UserError(f"SPARK_HOME ({home}) holds no Spark.{advice}")
    for jar in Path(home).glob("jars/spark-core_*"):
        if match := CORE_JAR.fullmatch(jar.name):
            require_supported(match[1], f"SPARK_HOME ({home})", advice)
            return Path(home), match[1]
    return None


def use_spark_home() -> None:
    """Before Python starts a JVM. pip's pyspark would start that folder's, whatever its version."""
    if "PYSPARK_GATEWAY_PORT" in os.environ or not (found := spark_home()):
        return
    home, version = found
    if "pyspark" not in sys.modules:
        sys.path[:0] = map(str, sorted(home.glob("python/lib/*.zip")))
    elif release_of(imported := sys.modules["pyspark"].__version__) != release_of(version):
        raise UserError(
            f"SPARK_HOME ({home}) is Spark {version}, but this program has imported pyspark "
            f"{imported}. Unset it, or start the program with its spark-submit."
        )


def check_java() -> None:
    fix = (
        f"Spark needs Java {OLDEST_JAVA} or newer. Install it (Debian, Ubuntu: apt install "
        "default-jre-headless; macOS: brew install openjdk@17), or point JAVA_HOME at it."
    )
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(f"{home}/bin/java" if home else "java")
    if java is None:
        raise UserError(f"Java was not found{f' in JAVA_HOME ({home})' if home else ''}. {fix}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version is None or int(version[1]) < OLDEST_JAVA:
        raise UserError(f"{java} is {f'Java {version[1]}' if version else 'not working'}. {fix}")
