"""dying.py FOLDER JOB OPTIONS: runs a job that works in FOLDER/live, and kills it as it ends.

From the first segment on, it copies FOLDER/live before each kind of rename and delete.
"""

import os
import shutil
import signal
import sys
from pathlib import Path

from paraspark.cli.main import run_job
from paraspark.core.storage import Storage
from paraspark.tasks.mine.store import Store

folder, seen = Path(sys.argv[1]), []


def copying(method):
    def step(self, path, *more):
        target = more[0] if more else path
        kind = method.__name__, "/store/" in target, Path(target).suffix or Path(target).parent.name
        if seen and kind not in seen and "/staging-" not in target and Path(path[5:]).exists():
            seen.append(kind)
            shutil.copytree(folder / "live", folder / f"state-{len(seen):02}")
        if target.endswith("/out/run.json") and more:
            os.kill(os.getpid(), signal.SIGKILL)
        return method(self, path, *more)

    return step


def write_segment(self, *arguments, write=Store.write_segment):
    seen.append("segment")
    return write(self, *arguments)


Store.write_segment = write_segment
Storage.move_file, Storage.delete = copying(Storage.move_file), copying(Storage.delete)
run_job(sys.argv[2], sys.argv[3:], on_spark=False)
