"""One writer at a time, on any file system, without relying on an atomic create or rename.

A writer puts down its own lease and then looks for others'. Of two that start together, at
least one sees the other and steps back.
"""

import json
import os
import random
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
from py4j.protocol import Py4JError

from paraspark.errors import UserError
from paraspark.runtime.storage import Entry, Storage, shown

RENEW_SECONDS = 15
EXPIRY_SECONDS = 120
ATTEMPTS = 4


class Lease:
    def __init__(self, storage: Storage, folder: str, *, guarded: str) -> None:
        self._storage = storage
        self._folder = folder
        self._guarded = guarded
        self._path = f"{folder}/lease-{uuid.uuid4().hex}"
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def acquire(self) -> None:
        for _ in range(ATTEMPTS):
            try:
                self._write()
                if not self._others_alive():
                    self._renewer.start()
                    return
            finally:
                if not self._renewer.is_alive():
                    self._storage.delete(self._path)
            time.sleep(random.uniform(0.05, 0.5))
        raise UserError(
            f"Another run is writing to {shown(self._guarded)}. Wait for it to end. If it was "
            f"killed on another machine, its hold lapses within {EXPIRY_SECONDS} seconds."
        )

    def confirm(self) -> None:
        """Raise if this run stalled for so long that another took its place."""
        if self._storage.entry(self._path) is None or self._others_alive():
            raise UserError(f"Another run has taken over {shown(self._guarded)}.")

    def release(self) -> None:
        self._released.set()
        if self._renewer.is_alive():
            self._renewer.join()
        self._storage.delete(self._path)

    def _write(self) -> None:
        holder = {"machine": _machine(), "pid": os.getpid()}
        self._storage.write_text(self._path, json.dumps(holder))

    def _renew(self) -> None:
        while not self._released.wait(RENEW_SECONDS):
            with suppress(Py4JError):  # A passing fault: the next renewal is still in time.
                if self._storage.entry(self._path):
                    self._write()

    def _others_alive(self) -> bool:
        """Also clears away the leases of the dead."""
        entries = self._storage.children(self._folder)
        # The file system's clock, not this machine's, stamps the leases.
        now = max(entry.modified for entry in entries)
        others = [e for e in entries if e.name.startswith("lease-") and e.path != self._path]
        dead = [e for e in others if now - e.modified > EXPIRY_SECONDS or self._has_ended(e)]
        for lease in dead:
            self._storage.delete(lease.path)
        return len(dead) < len(others)

    def _has_ended(self, lease: Entry) -> bool:
        try:
            holder = json.loads(self._storage.read_text(lease.path))
        except (OSError, ValueError, Py4JError):
            return False  # It is being renewed or released at this moment.
        try:
            here = holder["machine"] == _machine()
            return here and psutil.Process(holder["pid"]).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True


def _machine() -> str:
    """Where a process id means something: containers on one host may each have their own."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}"
