"""mine's speed, recall and memory: python -m benchmarks.mining_speed FOLDER [PART…]

FOLDER keeps the inputs, outputs and caches. `tatoeba`, `judged` and `archive` start cold, so they
must find none.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.exact_search import cached_vectors, exact_pairs
from benchmarks.measure import Measured, measure, read_json, run_job
from benchmarks.mining_peers import CUT, NEIGHBOURS
from builders import corpora
from paraspark.model.encoder.files import prepare_encoder
from paraspark.model.options import DEFAULT_ENCODER
from paraspark.model.packing import pack

SEARCH = "--min-similarity", CUT, "--neighbours", NEIGHBOURS
FIRST = "--model=builtin-1"
BARE = "--no-classifier", *SEARCH
# Two noisy copies of a vector then have a cosine of about 0.9.
NOISE = 0.33


def save_lines(path: Path, texts: list[str]) -> Path:
    path.write_text("\n".join(texts), encoding="utf-8")
    return path


def mine(output: Path, *arguments: object, memory: str = "1g") -> Measured:
    spark = "--driver-memory", memory
    measured = run_job("mine", output, *arguments, "--overwrite", spark=spark)
    found = read_json(output)
    print(f"  {output.name}: {measured}")
    print(*(f"    {found[key]}" for key in ("seconds", "texts", "search", "mined")), sep="\n")
    return measured


def tatoeba(folder: Path) -> None:
    """The Spanish Tatoeba sentences at 0.85, against exact search"""
    texts = corpora.spanish_sentences()
    source = save_lines(folder / "tatoeba.txt", texts)
    mine(folder / "tatoeba", "--input", source, *BARE, "--cache", folder / "cache")
    truth = exact_pairs(cached_vectors(folder / "cache", texts), NEIGHBOURS, CUT)
    pairs = pd.read_parquet(folder / "tatoeba/pairs")
    found = truth & set(zip(pairs["id1"], pairs["id2"], strict=True))
    print(f"  {len(found) / len(truth):.4f} of exact search's {len(truth):,} pairs")


def judged(folder: Path) -> None:
    """The same with builtin-1"""
    source = save_lines(folder / "tatoeba.txt", corpora.spanish_sentences())
    mine(folder / "judged", "--input", source, *SEARCH, FIRST, "--cache", folder / "judged-cache")


def peers(folder: Path) -> None:
    """The same by sentence-transformers, and by SemHash (pip install '.[benchmarks]')"""
    source = save_lines(folder / "tatoeba.txt", corpora.spanish_sentences())
    (kept := folder / "peers").mkdir(exist_ok=True)
    for peer in ("paraphrase_mining", "semhash"):
        command = [sys.executable, "-m", "benchmarks.mining_peers", peer, source, kept]
        print(f"  {peer}: {measure(command)}")
    encoding = json.loads((kept / "encoding.json").read_text())
    print(f"  encoding: {encoding:.1f} s, which is in the first time and to be added to the second")


def archive(folder: Path) -> None:
    """Arabic Wikipedia with a 2 GB driver, then 5,000 new texts against it"""
    source, cache = save_lines(folder / "arwiki.txt", corpora.arwiki()), folder / "arabic-cache"
    cold = mine(folder / "arwiki", "--input", source, FIRST, "--cache", cache, memory="2g")
    new = save_lines(folder / "new.txt", list(corpora.ans()["text2"].unique()[:2_500]) + _arabic())
    arguments = "--input", new, "--against", source, "--cache", cache
    warm = mine(folder / "against", *arguments, FIRST, memory="2g")
    print(f"  {warm.seconds / cold.seconds:.3f} of the time")


def _arabic() -> list[str]:
    return list(
        corpora.tatoeba("ara")["translation"].drop_duplicates().sample(2_500, random_state=0)
    )


def growth(folder: Path) -> None:
    """The search alone, on Tatoeba's vectors with noise added; after `tatoeba`"""
    real, random = (
        cached_vectors(folder / "cache", corpora.spanish_sentences()),
        np.random.default_rng(0),
    )
    seconds = []
    for count in (100_000, 1_000_000):
        (points := folder / f"points-{count}").mkdir(exist_ok=True)
        for start in range(0, count, 25_000):
            ids = np.arange(start, start + 25_000)
            noise = random.standard_normal((len(ids), real.shape[1]), dtype=np.float32)
            vectors = real[ids % len(real)] + NOISE * noise / np.sqrt(real.shape[1])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            part = pd.DataFrame({"id": ids, "vector": map(pack, vectors)})
            part.to_parquet(points / f"{start}.parquet", row_group_size=5_000)
        measured = measure(
            ["spark-submit", "benchmarks/search_only.py", points, folder / "search.json"]
        )
        print(f"  {count:,}: {measured}\n    {(found := read_json(folder, 'search'))}")
        seconds.append(found["seconds"])
    print(f"  {seconds[1] / seconds[0]:.1f}x the time")


def crowds(folder: Path) -> None:
    """100,000 copies of one text, and 100,000 fillings of one template"""
    mine(folder / "copies", "--input", save_lines(folder / "copies.txt", ["Gracias."] * 100_000))
    fillings = save_lines(folder / "fillings.txt", [f"Pedido {n}" for n in range(100_000)])
    mine(folder / "fillings", "--input", fillings, "--no-classifier")


def main() -> None:
    parts = {part.__name__: part for part in (tatoeba, judged, peers, archive, growth, crowds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    prepare_encoder(DEFAULT_ENCODER)  # Nobody's time includes a download or the conversion.
    for name in options.parts:
        print(parts[name].__doc__, flush=True)
        parts[name](options.folder.resolve())


if __name__ == "__main__":
    main()
