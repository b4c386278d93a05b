"""The default model on easy and hard cases. The pairs are model-labelled."""

import pandas as pd
import pytest

import paraspark
from paraspark.model.folder import BUILT_IN
from paraspark.model.options import EFFORTS
from tests.models.test_builtin1 import NEGATED, OPENING, RENUMBERED, REWORDED, SAME, UNRELATED
from tests.models.test_builtin2 import CASES, TIBETAN
from tests.support import ROOT, record

pytestmark = pytest.mark.usefixtures("network")
FILES = "notation", "if-unless", "html-markup", "tracking-links", "signatures"
DECISIONS = pd.concat(
    [pd.read_csv(ROOT / f"tests/cases/{name}.csv") for name in FILES], ignore_index=True
)


def mistakes(pairs, label, **options):
    scored = paraspark.score(pairs, **options)
    return scored[scored.is_paraphrase != label][["text1", "text2"]].to_numpy().tolist()


def test_every_case_of_a_decision():
    assert mistakes(DECISIONS, DECISIONS.label == 1) == []


def test_the_hard_cases_of_earlier_models():
    assert mistakes(CASES, CASES.label == 1) == []
    assert mistakes(SAME + REWORDED, True) == []
    others = [*UNRELATED, *NEGATED, *RENUMBERED, ("Maria Lopez", "Marta Lopez")]
    known = ["He is notable.", "He is not able."]  # It takes the space for a slip.
    assert mistakes(others, False) == [known]


def test_only_texts_that_are_equal_after_cleaning_get_a_yes_without_the_network():
    text = "Where is my order?"
    others = f"<p>{text}</p>", f"{text}\nSent from my iPhone", text.upper(), text[:-1]
    scored = paraspark.score([(text, other) for other in others])
    assert list(scored.decided_by) == ["rule", "rule", "network", "network"]
    assert list(scored.probability == 1) == [True, True, False, False]
    assert scored.is_paraphrase.all()


def test_a_pair_gets_the_same_result_alone_in_a_batch_swapped_and_explained():
    columns = ["probability", "request_probability", "is_paraphrase", "decided_by"]
    pairs = pd.concat([CASES[:12], DECISIONS[:14]], ignore_index=True)
    together = paraspark.score(pairs)
    swapped = paraspark.score(pairs[::-1], text1="text2", text2="text1")[::-1]
    pd.testing.assert_frame_equal(together[columns], swapped[columns], check_exact=True)
    pd.testing.assert_frame_equal(together[7:8], paraspark.score(pairs[7:8]), check_exact=True)
    explained = paraspark.score(pairs, explain=True)[together.columns]
    pd.testing.assert_frame_equal(together, explained, check_exact=True)


def test_the_large_network_decides_just_what_the_small_one_doubts():
    pairs = pd.read_csv(ROOT / "builders/tuning/graded.tsv", sep="\t", quoting=3)[::12]
    fast, balanced, thorough = (paraspark.score(pairs, effort=effort) for effort in EFFORTS)
    is_open = (fast.decided_by == "network") & (thorough.decided_by == "network")
    doubted = fast.probability.between(*record(BUILT_IN["builtin-3"], "model")["doubt"]["same"])
    assert 0.1 < doubted.mean() < 0.9
    expected = thorough.probability.where(doubted, fast.probability)
    assert list(balanced.probability[is_open]) == list(expected[is_open])
    assert (fast.probability != thorough.probability).mean() > 0.9
    stricter = paraspark.score(pairs, threshold=0.9)
    assert list(stricter.probability) == list(balanced.probability)


def test_the_small_network_deletes_no_row_by_itself():
    texts = ["Mi matrícula es 4821 KLM.", "Mi matrícula es 4821 KLN.", *REWORDED[1]]
    usual, thorough = (paraspark.mine(texts, effort=e).removed for e in ("balanced", "thorough"))
    assert list(usual.index) == [3]
    assert usual.equals(thorough)


def test_one_request_may_come_with_other_details():
    first = "My order 4471 has not arrived. Where is it?"
    same, other = (
        paraspark.compare(first, text)
        for text in ("Where is order 9902? It still hasn't come.", "How do I cancel order 4471?")
    )
    assert not same.is_paraphrase
    assert other.request_probability < 0.5 < same.request_probability


def test_what_was_not_read_never_gives_a_yes():
    many = [" ".join(f"{word} number {n}," for n in range(150)) for word in ("ab", "ba")]
    pairs = [
        TIBETAN,
        tuple(f"The sign on the door of the old temple says {text[:4]}" for text in TIBETAN),
        (f"{OPENING} I want a refund. Thanks.", f"{OPENING} I do not want a refund. Thanks."),
        (OPENING, f"{OPENING} A fire destroyed the hall."),
        ("palabra " * 200 + "y compró un coche", "palabra " * 200 + "pero mañana llueve mucho"),
        (
            f"{OPENING} Run git branch -d old. {OPENING} Go.",
            f"{OPENING} Run git branch -D old. {OPENING} Go.",
        ),
        tuple(many),
        ("\u064b\n\u064b", "A word"),
        ("???", "..."),
    ]
    assert mistakes(pairs, False) == []
    assert mistakes([tuple(many), RENUMBERED[0]], False, threshold=0) == []


def test_a_long_pair_is_decided_by_the_sentence_that_differs():
    long = paraspark.compare(*(f"{OPENING} {text} {OPENING}" for text in REWORDED[1]))
    assert long.is_paraphrase
    assert long.probability == pytest.approx(paraspark.compare(*REWORDED[1]).probability, abs=1e-4)


@pytest.mark.parametrize(
    ("first", "second", "relation", "reasons"),
    [
        (
            "Take 5 mg daily.",
            "Take 5 g daily.",
            "contradiction",
            'The amounts differ: "5 mg" against "5 g".',
        ),
        (
            "Cancel order B-7",
            "Cancel order A-7",
            "different",
            'The codes differ: "B-7" against "A-7".',
        ),
        (
            "git branch -d old",
            "git branch -D old",
            "different",
            'The case differs: "-d" against "-D".',
        ),
        (
            "We moved the office.",
            "We moved the office in March.",
            "second_says_more",
            'The second says more than the first. Only the second has "in March".',
        ),
        (
            "We moved the office in March.",
            "We moved the office.",
            "first_says_more",
            'The first says more than the second. Only the first has "in March".',
        ),
        (
            "La tienda abre hoy.",
            "La tienda no abre hoy.",
            "contradiction",
            'They differ in meaning. Only the second has "no".',
        ),
        (
            "Do you ship to Peru?",
            "Do you deliver to Peru?",
            "same",
            'They say the same thing in other words. The first has "ship" where the second has '
            '"deliver".',
        ),
        (
            "I've been waiting a while for my card.",
            "I have waited long for my card.",
            "same",
            "They say the same thing in other words.",
        ),
        (*UNRELATED[0], "different", "They are about different things."),
        (*TIBETAN, None, "They differ in letters that the model can't read."),
    ],
)
def test_relations_and_reasons(first, second, relation, reasons):
    comparison = paraspark.compare(first, second)
    assert (comparison.relation, comparison.reasons) == (relation, reasons)


def test_masked_numbers_are_alike_and_their_units_are_not():
    pairs = [("Take 5 mg.", "Take 20 mg."), ("Take 5 mg.", "Take 5 g.")]
    assert list(paraspark.score(pairs, mask=True).is_paraphrase) == [True, False]
