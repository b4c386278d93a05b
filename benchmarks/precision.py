"""int8 against float32: python -m benchmarks.precision"""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from benchmarks import corpora
from benchmarks.featurize import default_featurizer, encoded
from paraspark.vectors.encoder_files import prepare_encoder
from paraspark.vectors.packing import cosines, unpack


def main() -> None:
    int8, _ = default_featurizer()
    encoders = int8, prepare_encoder(int8.name, precision="float32")
    sets = {
        "Arabic benchmark": corpora.arabic_benchmark(),
        "STS-B es": corpora.stsb("es"),
    }
    for name, pairs in sets.items():
        texts = pd.concat([pairs["text1"], pairs["text2"]])
        vectors = [unpack(encoded(texts, encoder)["vector"][texts]) for encoder in encoders]
        agreement = cosines(*vectors)
        print(
            f"{name}: cosine to float32 {agreement.min():.4f} at least, {agreement.mean():.4f} mean"
        )
        if "rating" in pairs:
            ranks = [spearmanr(cosines(*np.split(own, 2)), pairs["rating"])[0] for own in vectors]
            print(f"  Spearman: int8 {ranks[0]:.4f}, float32 {ranks[1]:.4f}")


if __name__ == "__main__":
    main()
