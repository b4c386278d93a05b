"""`paraspark compare`: one pair, explained."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from paraspark.cli.options import parse_with_operands
from paraspark.errors import printable
from paraspark.options.jobs import CompareCommand


def main(arguments: Sequence[str]) -> None:
    command, texts = parse_with_operands(CompareCommand, arguments, ("TEXT1", "TEXT2"))
    from paraspark.api.in_process import compare_texts  # Too slow to import for --help.

    comparison = compare_texts(texts[0], texts[1], command.scoring)
    if command.json:
        print(json.dumps(asdict(comparison), ensure_ascii=False))
        return
    decisions = {True: "paraphrase", False: "not a paraphrase", None: None}
    lines = {
        "Decision": decisions[comparison.is_paraphrase],
        "Probability": _number(comparison.probability),
        "Same request": _number(comparison.request_probability),
        "Similarity": _number(comparison.similarity),
        "Relation": comparison.relation,
        "Decided by": comparison.decided_by,
        "Reasons": comparison.reasons,
        "Only in 1": comparison.unmatched1,
        "Only in 2": comparison.unmatched2,
    }
    for title, value in lines.items():
        if value:
            print(f"{title:<13}{printable(value)}")


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:.3f}"
