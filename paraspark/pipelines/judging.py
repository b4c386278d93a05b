"""The judge's part in a pipeline."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame

from paraspark.models.scorer import Scorer
from paraspark.pipelines.describing import TextCounts
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.deciding import EncodedTexts
from paraspark.steps.judging import with_verdict


class Evidence(NamedTuple):
    """`inputs` are the columns of `pairs` that a scorer reads."""

    pairs: DataFrame
    inputs: list[str]
    counts: TextCounts


def with_evidence(
    pairs: DataFrame,
    texts: EncodedTexts,
    counts: TextCounts,
    scorers: Sequence[Scorer],
    work: Workspace,
    *,
    also: Scorer | None = None,
) -> Evidence:
    """Asks the judge about the pairs that these scorers doubt, if they have one, and `also` about
    those that another doubts."""
    if not (judge := scorers[-1].judge):
        return Evidence(pairs, texts.inputs, counts)
    with work.progress.stage("ask the judge", f"{judge.name}, {scorers[-1].effort}"):
        pairs, hits = with_verdict(
            pairs,
            texts.inputs,
            [scorers, *([[also]] if also else [])],
            judge=judge,
            cache=work.cache,
        )
    counts = counts | {"doubted_pairs": hits.texts, "judged_pairs": hits.computed}
    return Evidence(pairs, [*texts.inputs, "verdict"], counts)
