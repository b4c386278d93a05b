"""Whole processes, timed one at a time, with their peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SAMPLING_SECONDS = 0.5


@dataclass(frozen=True)
class Measured:
    """Peak resident memory in MB: of all processes together, and of the largest Python worker."""

    seconds: float
    total_mb: float
    worker_mb: float
    cpu_seconds: float

    def __str__(self) -> str:
        worker = f", {self.worker_mb:,.0f} MB a worker" if self.worker_mb else ""
        seconds = f"{self.seconds:.1f} s ({self.cpu_seconds:.0f} s of CPU)"
        return f"{seconds}, {self.total_mb:,.0f} MB in all{worker}"


def measure(command: Sequence[object], root: Path = ROOT) -> Measured:
    """`root` has the version of paraspark to run."""
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {
        "PATH": path,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYTHONPATH": str(root),
    }
    total = worker = 0
    cpu: dict[int, float] = {}
    with tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        process = psutil.Popen(
            list(map(str, command)), cwd=root, env=environment, stdout=log, stderr=subprocess.STDOUT
        )
        while process.poll() is None:
            together = 0
            for member in [process, *process.children(recursive=True)]:
                # One may have just ended, or linger as a zombie. The others still count.
                with suppress(psutil.Error):
                    together += (size := member.memory_info().rss)
                    cpu[member.pid] = sum(member.cpu_times()[:2])
                    worker = max(worker, size * ("pyspark.daemon" in member.cmdline()))
            total = max(total, together)
            with suppress(psutil.TimeoutExpired):
                process.wait(SAMPLING_SECONDS)
        seconds = time.monotonic() - start
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()[-5000:]}")
    return Measured(seconds, total / 2**20, worker / 2**20, sum(cpu.values()))


def run_job(job: str, output: Path, *arguments: object, spark: Sequence[str] = ()) -> Measured:
    """With bare spark-submit: Spark's own defaults, a 1 GB driver among them."""
    return measure(["spark-submit", *spark, f"jobs/{job}.py", "--output", output, *arguments])


def read_json(output: Path, name: str = "run") -> Any:
    return json.loads((output / f"{name}.json").read_text())
