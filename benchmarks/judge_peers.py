"""What a user would write for the judge's answers: python -m benchmarks.judge_peers PEER IN OUT"""

import sys
from typing import Any

import pandas as pd

from benchmarks.peers import load_model, with_similarity
from paraspark.model.network.files import DEFAULT_REVISION
from paraspark.model.opening import CANDIDATE_SIMILARITY
from paraspark.model.options import DEFAULT_JUDGE
from paraspark.tasks.mine.options import SearchOptions


def cross_encoder(source: str, output: str) -> None:
    """sentence-transformers with the judge's weights, both ways, in float32 on all cores."""
    from sentence_transformers import CrossEncoder

    pairs = pd.read_parquet(source)
    model: Any = CrossEncoder(DEFAULT_JUDGE, revision=DEFAULT_REVISION, device="cpu").float()
    forward = list(zip(pairs["text1"], pairs["text2"], strict=True))
    scores = model.predict([*forward, *(pair[::-1] for pair in forward)], apply_softmax=True)
    pairs.assign(entailment=scores[:, 0].reshape(2, -1).min(axis=0)).to_parquet(output)


def cosine(source: str, output: str) -> None:
    """sentence-transformers with the default encoder, once for each distinct text."""
    with_similarity(pd.read_parquet(source)).to_parquet(output)


def semhash(source: str, output: str) -> None:
    """SemHash with the default encoder, which seeks each second text among the first ones."""
    from semhash import SemHash

    pairs = pd.read_parquet(source)
    index = SemHash.from_records(list(pairs["text1"]), model=load_model())
    pd.DataFrame({"kept": index.deduplicate(list(pairs["text2"])).selected}).to_parquet(output)


def candidates(source: str, output: str) -> None:
    """`paraphrase_mining`, with mine's cut and cap."""
    from sentence_transformers import util

    texts = list(pd.read_parquet(source)["text"])
    mined = util.paraphrase_mining(load_model(), texts, top_k=int(SearchOptions().neighbours))
    pairs = [(texts[a], texts[b]) for score, a, b in mined if score >= CANDIDATE_SIMILARITY]
    pd.DataFrame(pairs, columns=["text1", "text2"]).to_parquet(output)


if __name__ == "__main__":
    peers = {peer.__name__: peer for peer in (cross_encoder, cosine, semhash, candidates)}
    peers[sys.argv[1]](*sys.argv[2:])
