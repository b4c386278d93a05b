"""Everyday pairs hidden among other texts: python -m benchmarks.planted FOLDER

Of the pairs that the model would delete if it were shown them, how many does mine propose? FOLDER
keeps a cache.
"""

import sys
from pathlib import Path

import pandas as pd

import paraspark
from builders import corpora
from builders.decisions import decided
from paraspark.core.progress import Progress
from paraspark.model.opening import open_scorer
from paraspark.model.options import ModelOptions

PLANTED, OTHERS = 300, 10_000


def main(folder: Path) -> None:
    every = pd.read_csv(Path(__file__).parent / "everyday-pairs.tsv", sep="\t", quoting=3)
    same, misses = every[every.label == 1][:PLANTED], every[every.label == 0]
    scorer = open_scorer(ModelOptions(), Progress(), mining=True)
    pairs = pd.concat([same, misses], ignore_index=True)
    pairs = pairs.join(decided(pairs, scorer, "is_paraphrase", "similarity"))
    spanish, arabic = corpora.tatoeba("spa"), corpora.tatoeba("ara")
    pools = spanish.english, spanish.translation, arabic.translation
    others = [pool.drop_duplicates().sample(OTHERS // 3 + 1, random_state=0) for pool in pools]
    texts = pd.concat([pairs.text1, pairs.text2, pd.concat(others)[:OTHERS]]).drop_duplicates()
    rows = pd.DataFrame({"text": texts.sample(frac=1, random_state=0).to_numpy()})
    mined = paraspark.mine(rows, id="text", cache=folder)
    proposed = set(map(frozenset, mined.pairs[["id1", "id2"]].to_numpy()))
    leader = mined.groups.set_index("text").representative
    pairs["proposed"] = [frozenset(own) in proposed for own in pairs[["text1", "text2"]].to_numpy()]
    pairs["merged"] = pairs.text1.map(leader) == pairs.text2.map(leader)
    pairs["from 0.8"] = pairs.similarity >= 0.8
    print(f"{len(same)} paraphrases and {len(misses)} near misses in {len(rows):,} texts")
    accepted = pairs[pairs.is_paraphrase].assign(accepted=1)
    print(accepted.groupby("language")[["accepted", "from 0.8", "proposed", "merged"]].sum())
    print(pairs.groupby(["label", "language"]).merged.agg(["size", "sum"]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
