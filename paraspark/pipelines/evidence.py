"""All that a model needs to know of each pair before it decides."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame

from paraspark.model.scorer import Scorer
from paraspark.pipelines.describing import TextCounts
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.deciding import EncodedTexts
from paraspark.steps.verdicts import with_verdict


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
    """Runs the network, if these scorers have one, on the pairs that they or `also` need it for."""
    if not (network := scorers[-1].network):
        return Evidence(pairs, texts.inputs, counts)
    with work.progress.stage(
        "ask the judge", f"{scorers[-1].name or network.name}, {scorers[-1].effort}"
    ):
        pairs, hits = with_verdict(
            pairs,
            texts.inputs,
            [scorers, *([[also]] if also else [])],
            network=network,
            cache=work.cache,
        )
    counts = counts | {"doubted_pairs": hits.texts, "judged_pairs": hits.computed}
    return Evidence(pairs, [*texts.inputs, "verdict"], counts)
