"""score against its peers, as whole processes: python -m benchmarks.scoring_speed"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Measured, measure, read_json, run_job
from benchmarks.parts import Parts, extrapolated
from builders import corpora
from paraspark.model.encoder.files import prepare_encoder
from paraspark.model.options import DEFAULT_ENCODER

BARE = "--no-classifier"
PEERS = {
    "sentence-transformers": [sys.executable, "benchmarks/peers.py", "loop"],
    "predict_batch_udf": ["spark-submit", "benchmarks/peers.py", "udf"],
}


class Bench(Parts):
    NAMES = "distinct", "repeated", "cores", "growth", "small"

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        super().__init__(folder, options)
        self._start_up: dict[str, float] = {}
        self._random = np.random.default_rng(0)
        self._spanish = self._random.permutation(np.array(corpora.spanish_sentences(), object))

    def _save(self, texts: np.ndarray) -> Path:
        pairs = pd.DataFrame(texts.reshape(-1, 2), columns=["text1", "text2"])
        pairs.to_csv(path := self._new(".csv"), index=False)
        return path

    def _ours(
        self, label: str, source: Path, *arguments: object, cores: str = "*"
    ) -> tuple[Measured, dict[str, float]]:
        output, master = self._new(), ("--master", f"local[{cores}]")
        measured = run_job("score", output, "--input", source, *arguments, spark=master)
        stages = read_json(output)["seconds"]
        print(f"  paraspark, {label}: {measured}\n    {stages}", flush=True)
        return measured, stages

    def _time_peer(self, peer: str, texts: np.ndarray) -> float:
        command = [*PEERS[peer], self._save(texts), self._new()]
        measured = measure(command)
        print(f"  {peer}, {len(texts) // 2:,} pairs: {measured}", flush=True)
        return measured.seconds

    def _peer(self, peer: str, texts: np.ndarray, share: float = 1) -> float:
        """Its seconds for all the pairs, from a share of them. Its start-up is counted once."""
        share *= self._options.peer_share
        if share < 1 and peer not in self._start_up:
            self._start_up[peer] = self._time_peer(peer, texts[:4])
        start_up = self._start_up.get(peer, 0)
        seconds = self._time_peer(peer, texts[: 2 * int(len(texts) // 2 * share)])
        return extrapolated(seconds, start_up=start_up, share=share)

    def distinct(self) -> None:
        """50,000 pairs of 100,000 distinct Tatoeba sentences"""
        texts = self._spanish[:100_000]
        ours, _ = self._ours("similarity", self._save(texts), BARE)
        theirs = self._peer("sentence-transformers", texts)
        print(f"  {theirs / ours.seconds:.2f}x sentence-transformers")

    def repeated(self) -> None:
        """1,000,000 pairs over 20,000 texts; the peer on a twentieth"""
        texts = self._random.choice(self._spanish[:20_000], 2_000_000)
        ours, _ = self._ours("similarity", self._save(texts), BARE)
        theirs = self._peer("predict_batch_udf", texts, 1 / 20)
        print(f"  {theirs / ours.seconds:.1f}x predict_batch_udf")

    def cores(self) -> None:
        """The encoding stage for 100,000 texts, on one core and on two"""
        source = self._save(self._spanish[:100_000])
        one, two = (self._ours(f"local[{n}]", source, BARE, cores=n)[1]["encode"] for n in "12")
        print(f"  {one / two:.2f}x")

    def growth(self) -> None:
        """15,000 and 146,000 pairs of distinct Arabic Wikipedia sentences"""
        texts = self._random.permutation(np.array(corpora.arwiki(), dtype=object))
        encoder = "--encoder", self._shallow_encoder() if self._options.shallow else DEFAULT_ENCODER
        small, large = (
            self._ours(f"{n:,} pairs", self._save(texts[: 2 * n]), BARE, *encoder)[0]
            for n in (15_000, 146_000)
        )
        print(f"  {large.seconds / small.seconds:.1f}x the time")

    def small(self) -> None:
        """2,500 pairs, near where Spark's start-up stops being the larger cost"""
        texts = self._spanish[:5_000]
        ours, _ = self._ours("similarity", self._save(texts), BARE)
        theirs = self._time_peer("sentence-transformers", texts)
        print(f"  {theirs / ours.seconds:.2f}x sentence-transformers")

    def _shallow_encoder(self) -> Path:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(DEFAULT_ENCODER, config_kwargs={"num_hidden_layers": 1})
        model.save(str(folder := self._new()))
        prepare_encoder(str(folder))
        return folder


def main() -> None:
    parser = Bench.parser(__doc__)
    parser.add_argument(
        "--peer-share",
        type=float,
        default=1,
        help="time the peers on this share of their pairs",
    )
    parser.add_argument(
        "--shallow", action="store_true", help="growth: use the encoder's first layer only"
    )
    options = parser.parse_args()
    for precision in ("int8", "float32"):  # Nobody's time includes a download or the conversion.
        prepare_encoder(DEFAULT_ENCODER, precision=precision)
    Bench.run(options)


if __name__ == "__main__":
    main()
