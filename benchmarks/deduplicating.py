"""mine's store, keys and passages: python -m benchmarks.deduplicating FOLDER [PART…]

FOLDER keeps the inputs, outputs, stores and a cache, so a part that was cut short goes on.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

import paraspark
from benchmarks.measure import Measured, read_json, run_job
from builders import corpora
from builders.mined_sample import ROWS

DAYS = 7
NIGHT, STORES = 5_000, (29_000, 290_000)
# Whole sentences take three times as long to encode, which would hide what the store costs.
WORDS = 8
KEYED_ROWS, TINY_KEYS = 200_000, 100_000
PLANTED, DOCUMENTS, SENTENCES = 200, 2_000, 10


def mine(output: Path, rows: pd.DataFrame, *arguments: object, timed: bool = False) -> Measured:
    """A run that is `timed` has no cache, and is done every time."""
    if not (source := output.with_suffix(".parquet")).exists():
        rows.rename_axis("id").reset_index().to_parquet(source)
    again = ["--overwrite"] if timed else ["--skip-finished", "--cache", output.parent / "cache"]
    return run_job("mine", output, "--input", source, "--id", "id", *again, *arguments)


def _show(output: Path, measured: Measured) -> None:
    print(f"  {output.name}: {measured}")
    for key in ("seconds", "texts", "search", "mined"):
        print(f"    {read_json(output)[key]}", flush=True)


def _openings() -> pd.DataFrame:
    texts = pd.Series([" ".join(text.split()[:WORDS]) for text in corpora.arwiki()])
    # Some sentences open alike. Their next words make up the number.
    more = pd.Series([" ".join(text.split()[WORDS : 2 * WORDS]) for text in corpora.arwiki()])
    texts = pd.concat([texts, more[more.str.count(" ") == WORDS - 1]], ignore_index=True)
    texts = texts.drop_duplicates()[: STORES[-1] + NIGHT]
    return texts.sample(frac=1, random_state=0, ignore_index=True).to_frame("text")


def store(folder: Path) -> None:
    """5,000 new texts against a small store and a large one, at --effort fast"""
    rows, seconds = _openings(), []
    for size in STORES:
        filled, copy = folder / f"store-{size}", folder / "store-copy"
        mine(folder / f"fill-{size}", rows[:size], "--store", filled, "--effort=fast")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(filled, copy)
        night = mine(output := folder / f"night-{size}", rows[-NIGHT:], "--store", copy, timed=True)
        _show(output, night)
        seconds.append(night.seconds)
    print(f"  {seconds[1] / seconds[0]:.2f}x the time")


def keys(folder: Path) -> None:
    """200,000 texts under one key, and under 100,000; from the cache that `store` fills"""
    rows = _openings()[:KEYED_ROWS]
    rows = rows.assign(huge="", tiny=rows.index % TINY_KEYS)
    for key in ("huge", "tiny"):
        arguments = "--within", key, "--no-classifier", "--cache", folder / "cache"
        _show(folder / key, mine(folder / key, rows, *arguments, timed=True))
        groups = pd.read_parquet(folder / key / "groups")
        assert list(groups[key][groups.representative]) == list(groups[key])


def passages(folder: Path) -> None:
    """STS-B rewordings rated 4 or more, planted among other STS-B and Tatoeba sentences"""
    pairs = corpora.stsb("en")
    chosen = pairs[pairs.label].drop_duplicates("text1").drop_duplicates("text2")
    chosen = chosen.sample(PLANTED, random_state=0, ignore_index=True)
    filler = pd.concat([pairs.text1, pairs.text2, corpora.tatoeba("spa").english[-10_000:]])
    filler = filler[filler.str.endswith(".") & ~filler.isin([*chosen.text1, *chosen.text2])]
    random = np.random.default_rng(0)
    documents = random.choice(filler.unique(), (DOCUMENTS, SENTENCES))
    holders = random.choice(DOCUMENTS, PLANTED, replace=False)
    planted = [text if text[-1] in ".!?" else f"{text}." for text in chosen.text2]
    documents[holders, random.integers(SENTENCES, size=PLANTED)] = planted
    pd.DataFrame({"text": map(" ".join, documents)}).to_parquet(other := folder / "docs.parquet")
    tests = chosen[["text1"]].rename(columns={"text1": "text"})
    mine(output := folder / "passages", tests, "--against", other, "--passages")
    matches = pd.read_parquet(output / "pairs").query("is_paraphrase")
    in_holder = chosen.index.isin(matches.id1[matches.id2 == holders[matches.id1]])
    found = in_holder & ~pd.read_parquet(output / "groups").is_representative
    accepted = paraspark.score(chosen[["text1", "text2"]]).is_paraphrase
    print(f"  {(found & accepted).sum()} of the {accepted.sum()} that score accepts are found")


def accuracy(folder: Path) -> None:
    """Deletions across intents, on samples of BANKING77 and ArBanking77"""
    for name in ("banking77", "arbanking77"):
        rows = corpora.table(f"{name}/train").sample(ROWS, random_state=0, ignore_index=True)
        for effort in ("balanced", "fast"):
            metrics = paraspark.mine(rows, label="intent", effort=effort, cache=folder).metrics
            print(f"  {name}, {effort}:", {k: v for k, v in metrics.items() if k != "thresholds"})


def week(folder: Path, effort: str = "balanced") -> None:
    """BANKING77 in seven nights through one store, and in one run"""
    rows = corpora.table("banking77/train").sample(frac=1, random_state=0, ignore_index=True)
    (folder := folder / effort).mkdir(exist_ok=True)
    mine(folder / "whole", rows, "--effort", effort)
    nights = []
    for day, own in rows.groupby(rows.index * DAYS // len(rows)):
        mine(output := folder / f"day-{day}", own, "--store", folder / "week", "--effort", effort)
        nights.append(pd.read_parquet(output / "groups"))
    groups = pd.concat(nights).set_index("id")
    # The store's own word on every row, after the last night.
    mine(folder / "all-days", rows, "--store", folder / "week")
    last = pd.read_parquet(folder / "all-days/groups").set_index("id")
    whole = pd.read_parquet(folder / "whole/groups").is_representative.sum()
    moved = (last.representative != groups.representative).sum()
    print(f"  {len(rows) - groups.index.nunique()} of {len(rows):,} rows lost, {moved} moved")
    print(f"  {groups.is_representative.sum():,} rows stay, and {whole:,} after one run")
    print(f"  {read_json(folder / 'whole')['texts']}")


def main() -> None:
    parts = {part.__name__: part for part in (store, keys, passages, accuracy, week)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.parts:
        print(parts[name].__doc__, flush=True)
        parts[name](options.folder.resolve())


if __name__ == "__main__":
    main()
