"""What a user would mine with otherwise: python -m benchmarks.mining_peers PEER INPUT FOLDER

Encoding is nearly all of either peer's time, and is the same call in both. So the first leaves
its vectors and that call's seconds in FOLDER, for the second to start from.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers import load_model

CUT = 0.85
NEIGHBOURS = 10


def paraphrase_mining(texts: list[str], folder: Path) -> None:
    from sentence_transformers import util

    model = load_model()
    encode = model.encode

    def recorded(*arguments: Any, **options: Any) -> Any:
        start = time.monotonic()
        vectors = encode(*arguments, **options)
        (folder / "encoding.json").write_text(json.dumps(time.monotonic() - start))
        np.save(folder / "vectors.npy", vectors.numpy())
        return vectors

    model.encode = recorded
    found = util.paraphrase_mining(model, texts, top_k=NEIGHBOURS)
    np.save(folder / "pairs.npy", [pair for pair in found if pair[0] >= CUT])


def semhash(texts: list[str], folder: Path) -> None:
    from semhash import SemHash

    index = SemHash.from_embeddings(np.load(folder / "vectors.npy"), texts, model=load_model())
    (folder / "kept.txt").write_text("\n".join(index.self_deduplicate(threshold=CUT).selected))


if __name__ == "__main__":
    peer = {"paraphrase_mining": paraphrase_mining, "semhash": semhash}[sys.argv[1]]
    peer(Path(sys.argv[2]).read_text(encoding="utf-8").splitlines(), Path(sys.argv[3]))
