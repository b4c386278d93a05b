"""Starting Java: is it there, and what it prints first."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from paraspark.errors import UserError

OLDEST_JAVA = 17
STDERR = 2
# No switch turns them off. Spark says more in a shell, as it calls any Java that Python starts.
LAST_NOTICES = {False: "WARNING: Using incubator modules", True: "To adjust logging level use"}
SIEVE = """
while IFS= read -r line; do
  case $line in
    "$1"*) exec cat ;;
    "WARNING: Using incubator"* | "Using Spark's default log4j"* | "Setting default log level"*) ;;
    *) printf '%s\\n' "$line" ;;
  esac
done
"""


@contextmanager
def without_notices(*, shell: bool) -> Iterator[None]:
    """Hides what users can't act on, from a Java that starts meanwhile or replaces this process."""
    if os.name != "posix":
        yield
        return
    # In a session of its own, Ctrl-C does not reach it. It ends when Java does.
    sieve = subprocess.Popen(
        ["sh", "-c", SIEVE, "sieve", LAST_NOTICES[shell]],
        stdin=subprocess.PIPE,
        stdout=STDERR,
        start_new_session=True,
    )
    before = os.dup(STDERR)
    with sieve.stdin as pipe:  # type: ignore[union-attr]
        os.dup2(pipe.fileno(), STDERR)
    try:
        yield
    finally:
        os.dup2(before, STDERR)
        os.close(before)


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
