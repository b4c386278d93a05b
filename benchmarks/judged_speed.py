"""The default model against its peers, as whole processes: python -m benchmarks.judged_speed"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from benchmarks.measure import Measured, measure, read_json, run_job
from benchmarks.parts import Parts, extrapolated
from builders import corpora
from paraspark.core.progress import Progress
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions

PAIR = "How do I reset my password?", "I forgot how to get in"
PAIRS = 5_000
QUERIES = 10_000
NEW_SHARE = 0.1
HOUR = 3600
# The network reads it, so a run on it pays for all that a run has to load.
ONE_PAIR = pd.DataFrame([PAIR], columns=["text1", "text2"])


class Bench(Parts):
    NAMES = "one_pair", "score", "memory", "efforts", "mine", "builtin2"

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        super().__init__(folder, options)
        self._size = round(PAIRS * options.scale)
        self._cache = "--cache", self._new()

    def _save(self, rows: pd.DataFrame) -> Path:
        rows.to_parquet(path := self._new(".parquet"), index=False)
        return path

    def _ours(self, job: str, source: Path, *arguments: object) -> Measured:
        measured = run_job(job, output := self._new(), "--input", source, *arguments)
        run = read_json(output)
        print(f"  {job}: {measured}\n    {run['seconds']}\n    {run['texts']}", flush=True)
        return measured

    def _peer(self, name: str, rows: pd.DataFrame, output: Path) -> float:
        measured = measure(
            [sys.executable, "benchmarks/judge_peers.py", name, self._save(rows), output]
        )
        print(f"  {name}, {len(rows):,} rows: {measured}", flush=True)
        return measured.seconds

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        """The first night's, and then those that are new on the second."""
        size = round(self._size * (1 + NEW_SHARE))
        paws = corpora.table("paws-wiki/pairs").astype({"label": bool})
        sets = corpora.ans(), corpora.parmex(), corpora.stsb("en"), paws
        drawn = pd.concat(own.sample(-(-size // len(sets)), random_state=0) for own in sets)
        return drawn[corpora.COLUMNS].sample(size, random_state=0)

    @cached_property
    def _first_night(self) -> Measured:
        return self._ours("score", self._save(self._pairs[: self._size]), *self._cache)

    @cached_property
    def _peers_start_up(self) -> float:
        """The first run may download the weights, or read them from a cold disk."""
        return min(self._peer("cross_encoder", ONE_PAIR, self._new()) for _ in range(2))

    @cached_property
    def _peers_night(self) -> float:
        return self._cross_encoder(self._pairs[: self._size])

    def _score(self, pairs: pd.DataFrame, *arguments: object) -> float:
        return self._ours("score", self._save(pairs), *arguments).seconds

    def _cross_encoder(self, pairs: pd.DataFrame) -> float:
        """Its seconds for all the pairs, from --peer-pairs of them. Start-up is counted once."""
        start_up, size = self._peers_start_up, self._options.peer_pairs or len(pairs)
        timed = pairs.sample(min(size, len(pairs)), random_state=0)
        seconds = self._peer("cross_encoder", timed, self._new())
        if len(timed) < len(pairs):
            print(f"  extrapolated to {len(pairs):,} pairs")
        return extrapolated(seconds, start_up=start_up, share=len(timed) / len(pairs))

    def score(self) -> None:
        """Labelled pairs drawn evenly from four sets; then 10% new ones, with the cache"""
        first = self._first_night.seconds
        second = self._score(self._pairs[-self._size :], *self._cache)
        theirs = self._peers_night
        print(f"  {self._size:,} pairs: CrossEncoder {theirs:.0f} s, {theirs / first:.2f}x")
        print(f"  second night / first: {second / first:.2f}")

    def builtin2(self) -> None:
        """score and mine by default, against the same with builtin-2"""
        size = round(QUERIES * self._options.scale)
        queries = corpora.table("banking77/train").sample(size, random_state=0)
        for job, rows in (("score", self._pairs[: self._size]), ("mine", queries)):
            ours = self._ours(job, source := self._save(rows)).seconds
            earlier = self._ours(job, source, "--model=builtin-2").seconds
            print(f"  {job}, {len(rows):,} rows: {ours / earlier:.2f} of builtin-2's time")

    def memory(self) -> None:
        """A worker with the network, on a tenth of those pairs and on all"""
        tenth = self._ours("score", self._save(self._pairs[: self._size // 10])).worker_mb
        whole = self._first_night.worker_mb
        print(f"  {tenth:,.0f} MB, and {whole:,.0f} MB: {whole / tenth:.2f}x")

    def efforts(self) -> None:
        """Core-hours for a million of those pairs, less a run on one pair; caches start empty"""
        pairs = self._pairs[: self._size]

        def beyond_one(seconds_for: Callable[[pd.DataFrame], float]) -> float:
            return seconds_for(pairs) - seconds_for(ONE_PAIR)

        def with_flag(flag: str, rows: pd.DataFrame) -> float:
            return self._score(rows, flag, "--cache", self._new())

        flags = "--no-classifier", "--effort=fast", "--effort=thorough"
        seconds = {flag: beyond_one(partial(with_flag, flag)) for flag in flags}
        balanced = "--effort=balanced"
        seconds[balanced] = self._first_night.seconds - with_flag(balanced, ONE_PAIR)
        seconds["cosine"] = beyond_one(lambda rows: self._peer("cosine", rows, self._new()))
        seconds["CrossEncoder"] = self._peers_night - self._peers_start_up
        for name, own in seconds.items():
            print(f"  {name}: {own * (os.cpu_count() or 1) / HOUR * 1e6 / len(pairs):.1f}")

    def one_pair(self) -> None:
        """One pair at --effort fast, against a bare job; the better of two runs"""
        ONE_PAIR.to_csv(source := self._new(".csv"), index=False)
        ours, bare = [], []
        for _ in range(2):
            ours.append(self._ours("score", source, "--effort=fast").seconds)
            bare.append(
                measure(["spark-submit", "benchmarks/bare_job.py", source, self._new()]).seconds
            )
        print(
            f"  {min(ours):.1f} s against {min(bare):.1f} s: {min(ours) / min(bare):.2f}x its time"
        )

    def mine(self) -> None:
        """BANKING77's queries, against paraphrase_mining and then CrossEncoder"""
        size = round(QUERIES * self._options.scale)
        queries = corpora.table("banking77/train").sample(size, random_state=0)
        ours = self._ours("mine", self._save(queries))
        theirs = self._peer("candidates", queries, found := self._new())
        theirs += self._cross_encoder(pairs := pd.read_parquet(found))
        print(f"  {size:,} queries, {len(pairs):,} candidates: the peers {theirs:.0f} s")
        print(f"  {theirs / ours.seconds:.2f}x")


def main() -> None:
    parser = Bench.parser(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a share of the inputs")
    parser.add_argument("--peer-pairs", type=int, help="time CrossEncoder on only so many")
    options = parser.parse_args()
    for model in (None, "builtin-2"):  # Nobody's time includes a download or a conversion.
        open_scorer(ModelOptions(model=model), Progress())
    Bench.run(options)


if __name__ == "__main__":
    main()
