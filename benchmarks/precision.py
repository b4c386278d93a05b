"""int8 against float32: python -m benchmarks.precision"""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from builders import corpora
from builders.stores import encoded
from paraspark.model.packing import cosines, unpack


def main() -> None:
    sets = {
        "Arabic benchmark": corpora.arabic_benchmark(),
        "STS-B es": corpora.stsb("es"),
    }
    for name, pairs in sets.items():
        texts = pd.concat([pairs["text1"], pairs["text2"]])
        vectors = [unpack(encoded(texts, kind)["vector"][texts]) for kind in ("int8", "float32")]
        agreement = cosines(*vectors)
        print(
            f"{name}: cosine to float32 {agreement.min():.4f} at least, {agreement.mean():.4f} mean"
        )
        if "rating" in pairs:
            ranks = [spearmanr(cosines(*np.split(own, 2)), pairs["rating"])[0] for own in vectors]
            print(f"  Spearman: int8 {ranks[0]:.4f}, float32 {ranks[1]:.4f}")


if __name__ == "__main__":
    main()
