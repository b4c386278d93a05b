"""builtin-2 on easy and hard cases. The pairs are model-labelled."""

from functools import partial

import pandas as pd
import pytest

import paraspark
from paraspark.core.errors import UserError
from paraspark.model.options import EFFORTS
from tests.models.test_builtin1 import NEGATED, OPENING, RENUMBERED, REWORDED, SAME, UNRELATED
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("encoder", "judge")
CASES = pd.read_csv(ROOT / "tests/cases/decisions.csv")
TIBETAN = "ང་ཁ་ལག་ཟ་གི་ཡིན།", "ཁོང་སློབ་གྲྭར་འགྲོ་གི་རེད།"
score = partial(paraspark.score, model="builtin-2")
compare = partial(paraspark.compare, model="builtin-2")


def mistakes(pairs, label, **options):
    scored = score(pairs, **options)
    return scored[scored.is_paraphrase != label][["text1", "text2"]].to_numpy().tolist()


def test_the_known_hard_cases():
    """It is known to get two wrong. A third is so near the threshold that the CPU decides."""
    cases = CASES[CASES.text1 != "Take the tablet before dinner."]
    known = (
        "I need to change my pesos into euros, how is that done?",
        "اريد الغاء الاشتراك فى الخدمه",
    )
    assert tuple(first for first, _ in mistakes(cases, cases.label == 1)) == known


def test_what_builtin_1_gets_right():
    assert mistakes(SAME + REWORDED, True) == []
    known = [["He is notable.", "He is not able."]]  # It takes the space for a slip.
    assert mistakes(UNRELATED + NEGATED + RENUMBERED, False) in ([], known)


@pytest.mark.parametrize("effort", EFFORTS)
def test_a_pair_gets_the_same_result_alone_in_a_batch_and_swapped(effort):
    columns = ["probability", "is_paraphrase", "decided_by"]
    together = score(CASES[:12], effort=effort)[columns]
    swapped = score(CASES[11::-1], text1="text2", text2="text1", effort=effort)[columns]
    pd.testing.assert_frame_equal(together, swapped[::-1], check_exact=True)
    alone = score(CASES[7:8], effort=effort)[columns]
    pd.testing.assert_frame_equal(together[7:8], alone, check_exact=True)


def test_each_effort_asks_the_judge_more():
    pairs = [REWORDED[1], UNRELATED[0], SAME[1], RENUMBERED[0]]
    assert {e: list(score(pairs, effort=e).decided_by) for e in EFFORTS} == {
        "fast": ["features", "features", "rule", "rule"],
        "balanced": ["judge", "features", "rule", "rule"],
        "thorough": ["judge", "judge", "rule", "rule"],
    }


@pytest.mark.parametrize("effort", EFFORTS)
def test_what_was_not_read_never_gives_a_yes(effort):
    letters = "".join(chr(0x1D400 + n % 26) for n in range(3))
    many = [" ".join(f"{word}{letters} number {n}," for n in range(150)) for word in ("ab", "ba")]
    pairs = [
        TIBETAN,
        tuple(f"The sign on the door of the old temple says {text[:4]}" for text in TIBETAN),
        (f"{OPENING} I want a refund. Thanks.", f"{OPENING} I do not want a refund. Thanks."),
        (OPENING, f"{OPENING} A fire destroyed the hall."),
        ("palabra " * 200 + "y compró un coche", "palabra " * 200 + "pero mañana llueve mucho"),
        tuple(many),
    ]
    assert mistakes(pairs, False, effort=effort) == []
    assert mistakes([(TIBETAN[0], f"{TIBETAN[0]} ")], True, effort=effort) == []


def test_a_long_pair_is_judged_on_the_sentence_that_differs():
    assert mistakes([tuple(f"{OPENING} {text} {OPENING}" for text in REWORDED[1])], True) == []


@pytest.mark.parametrize(
    ("first", "second", "relation", "reasons"),
    [
        ("Take 5 mg daily.", "Take 5 g daily.", "contradiction", "the amounts differ: 5 mg, 5 g"),
        ("Cancel order B-7", "Cancel order A-7", "different", "the codes differ: B-7, A-7"),
        (
            "We moved the office.",
            "We moved the office in March.",
            "second_says_more",
            "the second adds: in March",
        ),
        (
            "Ana sold her old red car.",
            "Ana sold her car.",
            "first_says_more",
            "the first adds: old red",
        ),
        (
            "La tienda abre hoy.",
            "La tienda no abre hoy.",
            "contradiction",
            "only the second is negated: no",
        ),
        (
            "Turn the heating on.",
            "Turn the heating off.",
            "contradiction",
            "opposite words: on, off",
        ),
        (*UNRELATED[0], "different", "they are about different things"),
        (
            "It is 2 km away.",
            "It is 2,000 m away.",
            "same",
            "only courtesies, spelling or notation differ",
        ),
        (*TIBETAN, None, "they differ in letters that the model can't read"),
    ],
)
def test_relations_and_reasons(first, second, relation, reasons):
    comparison = compare(first, second, effort="thorough")
    assert (comparison.relation, comparison.reasons) == (relation, reasons)


def test_a_word_in_capitals_is_no_code():
    pairs = [("Please REPLY today", "Please RESPOND today"), ("Booking KABOTE", "Booking MULIVA")]
    assert list(score(pairs, effort="fast").decided_by) == ["features", "rule"]


def test_no_threshold_lets_through_what_a_rule_has_ruled_out():
    assert mistakes(RENUMBERED[:1], False, threshold=0) == []


def test_masked_numbers_are_alike_and_their_units_are_not():
    pairs = [("Take 5 mg.", "Take 20 mg."), ("Take 5 mg.", "Take 5 g.")]
    assert list(score(pairs, mask=True).is_paraphrase) == [True, False]


def test_an_input_column_gives_its_name_to_a_result():
    scored = score(CASES[:1].assign(Relation="ours", status="ours"), effort="fast")
    assert list(scored.columns[4:6]) == ["input_Relation", "input_status"]
    assert list(scored.columns[-3:]) == ["relation", "decided_by", "request_probability"]
    assert scored.request_probability.isna().all()


def test_a_model_without_a_judge_is_not_given_one():
    with pytest.raises(UserError, match="--effort thorough conflicts with the model builtin-1"):
        paraspark.compare("a", "b", model="builtin-1", effort="thorough")
