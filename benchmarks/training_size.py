"""train at its limit of 100,000 pairs: python -m benchmarks.training_size"""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measure import read_json, run_job
from builders import corpora
from paraspark.pipelines.training.method import MAX_PAIRS


def main() -> None:
    """ANS's pairs, and its texts paired at random within blocks of 50 to make up the number.

    Few of the texts are distinct, which spares the encoder and leaves the memory as it would be.
    """
    real = corpora.ans()
    real["block"] = real.index // 50
    crossed = real[["block", "text1"]].merge(real[["block", "text2"]], on="block")
    others = crossed.sample(MAX_PAIRS - len(real), random_state=0).assign(label=False)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.concat([real, others])[corpora.COLUMNS].to_parquet(folder / "in.parquet", index=False)
        print(run_job("train", folder / "out", "--input", folder / "in.parquet", "--effort=fast"))
        print(read_json(folder / "out")["seconds"])


if __name__ == "__main__":
    main()
