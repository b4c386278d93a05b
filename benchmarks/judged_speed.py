"""The default model against its peers, as whole processes: python -m benchmarks.judged_speed"""

import sys
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import BIN, Measured, measure, read_json, run_job
from benchmarks.parts import Parts, extrapolated
from builders import corpora
from paraspark.core.machine import usable_cores
from paraspark.core.progress import Progress
from paraspark.model.opening import open_scorer
from paraspark.model.options import EFFORTS, ModelOptions

PAIR = "How do I reset my password?", "I forgot how to get in"
PAIRS = 5_000
QUERIES = 10_000
NIGHT = 50_000
HOUR = 3600
# The network reads it, so a run on it pays for all that a run has to load.
ONE_PAIR = pd.DataFrame([PAIR], columns=["text1", "text2"])


class Bench(Parts):
    NAMES = "score", "efforts", "mine", "one_pair", "nights"

    def _save(self, rows: pd.DataFrame) -> Path:
        rows.to_parquet(path := self._new(".parquet"), index=False)
        return path

    def _ours(
        self, job: str, rows: pd.DataFrame, *options: object, spark: bool = False
    ) -> Measured:
        start = ["spark-submit", f"jobs/{job}.py"] if spark else [BIN / "paraspark", job]
        files = "--input", self._save(rows), "--output", (output := self._new())
        measured, run = measure([*start, *files, *options]), read_json(output)
        print(
            f"  {job} {options}: {measured}\n    {run['seconds']}\n    {run['texts']}", flush=True
        )
        return measured

    def _peer(self, name: str, rows: pd.DataFrame, output: Path | None = None) -> float:
        files = self._save(rows), output or self._new()
        measured = measure([sys.executable, "benchmarks/judge_peers.py", name, *files])
        print(f"  {name}, {len(rows):,} rows: {measured}", flush=True)
        return measured.seconds

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        paws = corpora.table("paws-wiki/pairs").astype({"label": bool})
        sets = corpora.ans(), corpora.parmex(), corpora.stsb("en"), paws
        drawn = pd.concat(own.sample(PAIRS // len(sets), random_state=0) for own in sets)
        return drawn[corpora.COLUMNS[:2]].sample(frac=1, random_state=0)

    @cached_property
    def _peers_start_up(self) -> float:
        """The first run may read the weights from a cold disk."""
        return min(self._peer("cross_encoder", ONE_PAIR) for _ in range(2))

    @cached_property
    def _peers_pairs(self) -> float:
        return self._cross_encoder(self._pairs)

    @cached_property
    def _our_pairs(self) -> float:
        return self._ours("score", self._pairs).seconds

    def _cross_encoder(self, pairs: pd.DataFrame) -> float:
        """Its seconds for all the pairs, from --peer-pairs of them. Start-up is counted once."""
        start_up, size = self._peers_start_up, self._options.peer_pairs or len(pairs)
        timed = pairs.sample(min(size, len(pairs)), random_state=0)
        seconds = self._peer("cross_encoder", timed)
        return extrapolated(seconds, start_up=start_up, share=len(timed) / len(pairs))

    def score(self) -> None:
        """Pairs drawn evenly from four sets, against CrossEncoder"""
        ours, theirs = self._our_pairs, self._peers_pairs
        print(f"  {PAIRS:,} pairs: {ours:.0f} s against {theirs:.0f} s, {theirs / ours:.1f}x")

    def efforts(self) -> None:
        """Core-hours for a million of those pairs, from 1,500 of them less a run on one"""

        def ours(flag: str, rows: pd.DataFrame) -> float:
            return self._ours("score", rows, flag).seconds

        ways = {f"--effort={effort}": partial(ours, f"--effort={effort}") for effort in EFFORTS}
        ways["--no-classifier"] = partial(ours, "--no-classifier")
        ways |= {name: partial(self._peer, name) for name in ("cosine", "semhash")}
        some = self._pairs[:1_500]
        each = {name: (way(some) - way(ONE_PAIR)) / len(some) for name, way in ways.items()}
        each["CrossEncoder"] = (self._peers_pairs - self._peers_start_up) / PAIRS
        for name, seconds in each.items():
            print(f"  {name}: {seconds * usable_cores() / HOUR * 1e6:.1f}")

    def mine(self) -> None:
        """BANKING77's queries, against paraphrase_mining, alone and followed by CrossEncoder"""
        queries = corpora.table("banking77/train").sample(QUERIES, random_state=0)
        ours = self._ours("mine", queries).seconds
        alone = self._peer("candidates", queries, found := self._new())
        both = alone + self._cross_encoder(pairs := pd.read_parquet(found))
        print(f"  {len(pairs):,} candidates: {ours:.0f} s against {both:.0f} s, {both / ours:.1f}x")
        print(f"  {ours / alone:.1f}x the time of paraphrase_mining alone")

    def one_pair(self) -> None:
        """One pair on Spark, against a bare job; the better of two runs"""
        ONE_PAIR.to_csv(source := self._new(".csv"), index=False)
        ours, bare = [], []
        for _ in range(2):
            ours.append(run_job("score", self._new(), "--input", source).seconds)
            job = "spark-submit", "benchmarks/bare_job.py", source, self._new()
            bare.append(measure(job).seconds)
        print(f"  {min(ours):.1f} s against {min(bare):.1f} s: {min(ours) / min(bare):.2f}x")

    def nights(self) -> None:
        """On Spark with a cache: a night, the next with a tenth new, and a tenth alone"""
        rows = corpora.tatoeba("spa").drop_duplicates("english")
        rows = rows.sample(NIGHT + (tenth := NIGHT // 10), random_state=0).sort_values("english")
        # Half are translations. The others have that of the next sentence in the alphabet.
        second = rows["translation"].where(rows.index % 2 == 0, np.roll(rows["translation"], 1))
        pairs = pd.DataFrame({"text1": rows["english"], "text2": second})
        pairs, cache = pairs.sample(frac=1, random_state=0), self._new()
        first, later, small = (
            self._ours("score", own, "--cache", folder, spark=True)
            for own, folder in (
                (pairs[:NIGHT], cache),
                (pairs[tenth:], cache),
                (pairs[:tenth], self._new()),
            )
        )
        print(f"  the second night takes {later.seconds / first.seconds:.2f} of the first's time")
        print(f"  a worker: {small.worker_mb:,.0f} MB, and {first.worker_mb:,.0f} MB at ten times")


def main() -> None:
    parser = Bench.parser(__doc__)
    parser.add_argument("--peer-pairs", type=int, help="time CrossEncoder on only so many")
    options = parser.parse_args()
    open_scorer(ModelOptions(), Progress())  # Nobody's time includes a download or a conversion.
    Bench.run(options)


if __name__ == "__main__":
    main()
