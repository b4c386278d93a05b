"""train at its limit, against the last release: python -m benchmarks.training_size"""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measure import ROOT, measure, read_json
from builders import corpora
from paraspark.model.encoder.files import prepare_encoder
from paraspark.model.options import DEFAULT_ENCODER
from paraspark.tasks.train.method import MAX_PAIRS

RELEASE = "cc52a66"


def main() -> None:
    """ANS's pairs, and its texts paired at random within blocks of 50 to make up the number.

    Few of the texts are distinct, which spares the encoder and leaves the memory as it would be.
    """
    prepare_encoder(DEFAULT_ENCODER)  # Neither time includes its conversion.
    real = corpora.ans()
    real["block"] = real.index // 50
    crossed = real[["block", "text1"]].merge(real[["block", "text2"]], on="block")
    others = crossed.sample(MAX_PAIRS - len(real), random_state=0).assign(label=False)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.concat([real, others])[corpora.COLUMNS].to_parquet(folder / "in.parquet", index=False)
        subprocess.run(["git", "clone", "--quiet", ROOT, release := folder / RELEASE], check=True)
        subprocess.run(["git", "-C", release, "checkout", "--quiet", RELEASE], check=True)
        seconds: list[float] = []
        for root, flags in ((ROOT, ["--effort=fast"]), (release, [])):
            output = folder / f"out-{len(seconds)}"
            files = "--input", folder / "in.parquet", "--output", output
            measured = measure(["spark-submit", "jobs/train.py", *files, *flags], root)
            print(f"{root.name}: {measured}\n  {read_json(output)['seconds']}", flush=True)
            seconds.append(measured.seconds)
        print(f"{seconds[0] / seconds[1]:.2f} of the release's time")


if __name__ == "__main__":
    main()
