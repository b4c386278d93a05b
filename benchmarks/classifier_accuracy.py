"""The own recipe's figures: python -m benchmarks.classifier_accuracy [PART…]"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from builders import corpora
from builders.builtin1 import fit_builtin_vote, training_pairs
from builders.features import features_of, folds_of
from paraspark.fitting.folds import FOLDS
from paraspark.fitting.thresholds import Goal
from paraspark.fitting.validation import fit_calibrated, voter_results
from paraspark.fitting.voters import Truth, fit_wide_vote, layers_of
from paraspark.frozen.v1.features import Features
from paraspark.frozen.v1.vote import Vote, Voter
from paraspark.models.model import load_built_in

NEGATIONS = {
    "ar": (r"^(?=[يت]\w{3})", "لا "),
    "es": (r"(?<!no)(?= (?:es|son|está|están|ha|han|fue) )", " no"),
    "en": (r"\b(is|are|was|were|has|will) (?!not)", r"\1 not "),
}


def _fit_cosine(features: Features, truth: Truth) -> Vote:
    fitted = LogisticRegression(C=100).fit(features.named, truth)
    return Vote([Voter("cosine", 1, layers_of(fitted))], np.zeros(1))


def recipe() -> None:
    """Cross-validation, as the train job does it."""
    rows = []
    for name, pairs in corpora.labelled_sets().items():
        features, truth, folds = features_of(pairs), pairs["label"].to_numpy(), folds_of(pairs)
        cosine = replace(features, named=features.named[:, :1], wide=None)
        methods = {
            "cosine": (cosine, _fit_cosine),
            "train": (features, partial(fit_wide_vote, seed=0)),
        }
        for method, (own, fitter) in methods.items():
            fits = fit_calibrated([own], truth, folds, fitter=fitter, goal=Goal())  # type: ignore[arg-type]
            result = voter_results(fits, [own] * FOLDS, truth, folds)[0]
            accuracy = (result["tp"] + result["tn"]) / len(truth)
            rows.append({"set": name, "method": method, "accuracy": accuracy} | result)
    shown = ["set", "method", "f1", "always_yes_f1", "mcc", "accuracy", "auc"]
    print(pd.DataFrame(rows)[shown].round(3).to_string(index=False), flush=True)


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
        own, vote = features_of(pairs), votes.get(name.split()[0], shipped)
        scores = own.named[:, 0], vote.probabilities(own)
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
            kind: pd.DataFrame({"text1": texts, "text2": own})[texts != own].head(300)
            for kind, own in changed.items()
        }
        for kind, own in (kinds | {"labelled paraphrase": pairs[pairs["label"]]}).items():
            if len(own):
                said = model.vote.probabilities(features_of(own)) >= model.threshold
                shares[kind, language] = f"{said.sum()} of {len(own)}"
    print(pd.Series(shares).unstack().to_string())


if __name__ == "__main__":
    for part in sys.argv[1:] or ["recipe", "builtin", "behaviour"]:
        {"recipe": recipe, "builtin": builtin, "behaviour": behaviour}[part]()
