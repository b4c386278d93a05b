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

from paraspark.core.errors import UserError
from paraspark.core.progress import note
from paraspark.core.storage import Entry, Storage, shown

RENEW_SECONDS = 15
EXPIRY_SECONDS = 120
ATTEMPTS = 4
POLL_SECONDS = 1


class Lease:
    def __init__(self, storage: Storage, folder: str, *, guarded: str) -> None:
        self._storage = storage
        self._folder = folder
        self._guarded = guarded
        self._path = f"{folder}/lease-{uuid.uuid4().hex}"
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def acquire(self) -> None:
        """Fails if another run is at work. Waits for the hold of one that was killed to lapse."""
        for _ in range(ATTEMPTS):
            try:
                self._write()
                if not (others := self._others_alive()):
                    self._renewer.start()
                    return
            finally:
                if not self._renewer.is_alive():
                    self._storage.delete(self._path)
            time.sleep(random.uniform(0.05, 0.5))
            if not all(self._lapses(lease, seconds) for lease, seconds in others.items()):
                break
        raise UserError(f"Another run is writing to {shown(self._guarded)}. Wait for it to end.")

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
            with suppress(OSError):  # A passing fault: the next renewal is still in time.
                if self._storage.entry(self._path):
                    self._write()

    def _others_alive(self) -> dict[Entry, float]:
        """Their leases, and the seconds that each has left. Clears away those of the dead."""
        leases = [e for e in self._storage.children(self._folder) if e.name.startswith("lease-")]
        # The file system's clock, not this machine's, stamps the leases.
        now = max((lease.modified for lease in leases), default=0)
        left = {e: e.modified + EXPIRY_SECONDS - now for e in leases if e.path != self._path}
        for lease in [e for e in left if left[e] < 0 or self._is_running(e) is False]:
            self._storage.delete(lease.path)
            del left[lease]
        return left

    def _lapses(self, lease: Entry, seconds: float) -> bool:
        """Whether it goes, or is not renewed for so long. Only time tells on another machine."""
        if self._is_running(lease):
            return False
        deadline = time.monotonic() + seconds + POLL_SECONDS  # S3's times are in whole seconds.
        if self._storage.entry(lease.path):
            held = shown(self._guarded)
            note(f"A run on another machine holds {held}. If it was killed, that soon lapses.")
        while (now := self._storage.entry(lease.path)) and time.monotonic() < deadline:
            if now.modified > lease.modified + POLL_SECONDS:
                return False
            time.sleep(POLL_SECONDS)
        return True

    def _is_running(self, lease: Entry) -> bool | None:
        """None if that can't be told from here."""
        try:
            holder = json.loads(self._storage.read_text(lease.path))
        except (ValueError, OSError):
            return None  # It is being renewed or released at this moment.
        if holder["machine"] != _machine():
            return None
        try:
            return psutil.Process(holder["pid"]).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False


def _machine() -> str:
    """Where a process id means something: containers on one host may each have their own."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}"
