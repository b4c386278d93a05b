"""builtin-1's figures: python -m benchmarks.builtin1_accuracy"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from builders import corpora
from builders.builtin1 import fit_builtin_vote, training_pairs
from builders.features import features_of
from paraspark.legacy.folder import load_built_in

NEGATIONS = {
    "ar": (r"^(?=[يت]\w{3})", "لا "),
    "es": (r"(?<!no)(?= (?:es|son|está|están|ha|han|fue) )", " no"),
    "en": (r"\b(is|are|was|were|has|will) (?!not)", r"\1 not "),
}


def builtin() -> None:
    """AUC on sets that the model never saw: its own left out in turn, and three others."""
    trained = training_pairs()
    features, truth = features_of(trained), trained["label"].to_numpy()
    votes = {}
    for source in ("PAR-MEX", "ANS", "PAWS-X"):
        kept = (trained["source"] != source).to_numpy()
        votes[source] = fit_builtin_vote(features[kept], truth[kept])
    shipped = load_built_in("builtin-1").vote
    rows = []
    others = {f"STS-B {language}": corpora.stsb(language) for language in ("es", "en")}
    for name, pairs in (corpora.labelled_sets() | others).items():
        unseen, vote = features_of(pairs), votes.get(name.split()[0], shipped)
        scores = unseen.named[:, 0], vote.probabilities(unseen)
        rows.append([name, *(roc_auc_score(pairs["label"], score) for score in scores)])
    table = pd.DataFrame(rows, columns=["set", "cosine", "model"]).set_index("set")
    table["gain"] = table["model"] - table["cosine"]
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


def behaviour() -> None:
    """The share of pairs that the built-in model says yes to, on text that it never saw."""
    model = load_built_in("builtin-1")
    sets = {"ar": corpora.arabic_benchmark(), "es": corpora.stsb("es"), "en": corpora.stsb("en")}
    shares = {}
    for language, pairs in sets.items():
        texts = pairs["text1"].drop_duplicates()
        changed = {
            "negated": texts.str.replace(*NEGATIONS[language], n=1, regex=True),
            "number changed": texts.str.replace(
                r"\d+", lambda m: str(int(m[0]) + 3), n=1, regex=True
            ),
            "unrelated": pd.Series(np.random.default_rng(0).permutation(texts), texts.index),
        }
        kinds = {
            kind: pd.DataFrame({"text1": texts, "text2": altered})[texts != altered].head(300)
            for kind, altered in changed.items()
        }
        for kind, altered in (kinds | {"labelled paraphrase": pairs[pairs["label"]]}).items():
            if len(altered):
                said = model.vote.probabilities(features_of(altered)) >= model.threshold
                shares[kind, language] = f"{said.sum()} of {len(altered)}"
    print(pd.Series(shares).unstack().to_string())


if __name__ == "__main__":
    builtin()
    behaviour()
