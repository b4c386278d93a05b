"""Ctrl-C and SIGTERM: one line, nothing left behind, and the shell's usual exit status.

An exception would have to unwind through a call to Java that is half done, after which that
thread's connection is useless. So the handler never returns: the job stays paused where it is,
while another thread clears up, and then the process ends.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NoReturn

NAMES = {signal.SIGINT: "Ctrl-C", signal.SIGTERM: "SIGTERM"}
CLEARING_SECONDS = 20
STDERR = 2


class Phase(IntEnum):
    """Work is halted first, so that it can't write again what is deleted."""

    HALT = 0
    DELETE = 1
    LEAVE = 2


_steps: dict[object, tuple[Phase, Callable[[], object]]] = {}
_handled: list[signal.Signals] = []


@contextmanager
def on_stop(step: Callable[[], object], phase: Phase = Phase.DELETE) -> Iterator[None]:
    """Take this step if the process is stopped meanwhile."""
    _steps[key := object()] = phase, step
    try:
        yield
    finally:
        del _steps[key]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Leaves alone a signal that is ignored, or that the calling program handles itself."""
    if _handled or not _is_main_thread():
        yield
        return
    usual = signal.SIG_DFL, signal.default_int_handler
    before = {number: signal.getsignal(number) for number in NAMES}
    _handled.extend(number for number in NAMES if before[number] in usual)
    handle_signals()
    try:
        yield
    except KeyboardInterrupt:  # From pyspark's handler, before ours was back in its place.
        if signal.SIGINT in _handled:
            _stop(signal.SIGINT)
        raise
    finally:
        while _handled:
            signal.signal(number := _handled.pop(), before[number])


def handle_signals() -> list[signal.Signals]:
    """Again, after a library has put in its own handlers. Returns the signals that are ours."""
    ours = list(_handled) if _is_main_thread() else []
    for number in ours:
        signal.signal(number, _stop)
    return ours


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A stop waits for the end of this."""
    received: list[int] = []
    for number in handle_signals():
        signal.signal(number, lambda number, _: received.append(number))
    try:
        yield
    finally:
        handle_signals()
        if received:
            _stop(received[0])


def _stop(number: int, _: object = None) -> NoReturn:
    for each in _handled:  # One that is sent to a process group comes a second time, through Java.
        signal.signal(each, signal.SIG_IGN)
    with suppress(OSError):
        os.write(STDERR, f"Stopped by {NAMES[signal.Signals(number)]}.\n".encode())
    os.dup2(os.open(os.devnull, os.O_WRONLY), STDERR)  # pyspark's threads report losing Java.
    clearing = threading.Thread(target=_clear_up, daemon=True)
    clearing.start()
    clearing.join(CLEARING_SECONDS)
    os._exit(128 + number)


def _clear_up() -> None:
    for _, step in sorted(_steps.values(), key=lambda each: each[0]):
        with suppress(Exception):  # What one leaves, the next run clears.
            step()
