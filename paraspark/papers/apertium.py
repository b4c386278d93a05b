"""Apertium: offline, rule-based translation."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from paraspark.core.digests import digest_of_file, digest_of_value
from paraspark.papers.translation import PROBES

MODES = {
    ("es", "en"): "spa-eng",
    ("en", "es"): "eng-spa",
    ("es", "fr"): "es-fr",
    ("fr", "es"): "fr-es",
}
INSTALL = "Install it with: apt install apertium apertium-eng-spa apertium-fr-es"
BATCH_TEXTS = 200
SECONDS_PER_CHARACTER = 0.002
MEMORY_KB = 2_000_000
RESERVED = re.compile(r"[\[\]^$/\\<>@{}]")


@dataclass(frozen=True)
class Apertium:
    """`timeout` is the seconds that one step may take, plus an allowance for its input's length."""

    timeout: float
    chunk: int = 2_000

    @property
    def key(self) -> str:
        rules = [w for mode in MODES.values() for w in shlex.split(_mode_file(mode).read_text())]
        files = [Path(word) for word in rules if word.startswith("/")]
        return f"apertium-{digest_of_value([digest_of_file(file) for file in files])[:16]}"

    def problem(self) -> str | None:
        if not (shutil.which("apertium") and shutil.which("apertium-wblank-mode")):
            return f"Apertium is not installed. {INSTALL}"
        if missing := [mode for mode in MODES.values() if not _mode_file(mode).is_file()]:
            return f"Apertium lacks the language pair {missing[0]}. {INSTALL}"
        for (source, target), mode in MODES.items():
            if self.translate([PROBES[source]], source, target) == [None]:
                return (
                    f"Apertium fails on a test phrase: try `echo hola | apertium {mode}`. {INSTALL}"
                )
        return None

    def translate(
        self, texts: Sequence[str], source: str, target: str, *, tasks: int = 1
    ) -> list[str | None]:
        batches = (texts[i : i + BATCH_TEXTS] for i in range(0, len(texts), BATCH_TEXTS))
        return [text for batch in batches for text in self._isolate(batch, MODES[source, target])]

    def _isolate(self, texts: Sequence[str], mode: str) -> list[str | None]:
        """Halve a batch that fails, until the text to blame is alone."""
        try:
            return [text or None for text in self._translate(texts, mode)]
        except (subprocess.SubprocessError, ValueError):
            if len(texts) == 1:
                return [None]
        half = len(texts) // 2
        return self._isolate(texts[:half], mode) + self._isolate(texts[half:], mode)

    def _translate(self, texts: Sequence[str], mode: str) -> list[str]:
        before, tagger, after = _steps(mode)
        # Lines would let words move between texts. A full stop, an id and NUL keep them apart.
        records = [f"{_escaped(text)}.[][#{number}]" for number, text in enumerate(texts)]
        analysed = self._run(before, records)
        # The tagger remembers earlier sentences, so each text gets a new one.
        tagged = [self._run(tagger, [record])[0] for record in analysed]
        return [
            _unwrapped(record, number) for number, record in enumerate(self._run(after, tagged))
        ]

    def _run(self, pipeline: str, records: Sequence[str]) -> list[str]:
        text = "".join(f"{record}\0" for record in records)
        script = f"ulimit -v {MEMORY_KB} 2>/dev/null; set -o pipefail; {pipeline}"
        with subprocess.Popen(
            ["bash", "-c", script, "apertium", "-n"],  # -n leaves unknown words unmarked.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            start_new_session=True,
        ) as process:
            try:
                seconds = self.timeout + SECONDS_PER_CHARACTER * len(text)
                output, _ = process.communicate(text.encode(), timeout=seconds)
            except BaseException:
                with suppress(ProcessLookupError):  # Only the whole group's end stops a pipeline.
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        answers = [record for record in output.decode().split("\0") if record.strip()]
        if process.returncode or len(answers) != len(records):
            raise ValueError("Apertium failed, or lost a record.")
        return answers


def _mode_file(mode: str) -> Path:
    prefix = Path(shutil.which("apertium") or "").resolve().parent.parent
    folder = os.environ.get("APERTIUM_DATADIR") or prefix / "share/apertium"
    return Path(folder, "modes", f"{mode}.mode")


@cache
def _steps(mode: str) -> tuple[str, str, str]:
    """What `apertium -u -z -f none` would run: before its tagger, the tagger, and after."""
    command = ["apertium-wblank-mode", "-z", str(_mode_file(mode))]
    programs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("|")
    tagger = next(i for i, program in enumerate(programs) if "apertium-tagger" in program)
    return "|".join(programs[:tagger]), programs[tagger], "|".join(programs[tagger + 1 :])


def _escaped(text: str) -> str:
    return RESERVED.sub(r"\\\g<0>", text.replace("\0", " ")).replace("~", "[~]")


def _unwrapped(record: str, number: int) -> str:
    text, mark, rest = record.rpartition(f"[][#{number}]")
    if not mark or rest.strip(" ."):
        raise ValueError("Apertium moved a record's id.")
    plain = re.sub(r"\\(.)|\[(~)\]", lambda escape: escape[1] or escape[2], text.removesuffix("."))
    return " ".join(plain.split())
