"""The built-in model on easy and hard cases. The pairs are model-labelled."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraspark.legacy.folder import load_model
from paraspark.legacy.v1.explanations import reasons
from paraspark.legacy.v1.pair_features import PairFeatures
from paraspark.model.encoder.runtime import load_encoder
from paraspark.model.folder import BUILT_IN, ModelFolder
from paraspark.model.packing import pack

MODEL = load_model(ModelFolder.read(BUILT_IN["builtin-1"], "builtin-1"))
SAME = [
    ("The order has shipped.", "The order has shipped."),
    ("The order has shipped.", "  THE ORDER  HAS SHIPPED . "),
    ("El niño comió.", unicodedata.normalize("NFD", "el niño comió.")),
    ("ذهب الولد إلى المدرسة", "ذَهَبَ الوَلَدُ إلى المدرســـة"),
    ("لا بأس", "ﻻ بأس\u200f"),
    ("👍", "👍"),
]
REWORDED = [
    ("How do I reset my password?", "How can I reset my password?"),
    (
        "The meeting was cancelled because of the storm.",
        "The meeting was called off due to the storm.",
    ),
    ("She bought a new car last week.", "Last week she purchased a new car."),
    ("I don't know where he lives.", "I do not know where he lives."),
    ("We sell apples and pears.", "We sell pears and apples."),
    ("We need 3 more chairs.", "We need three more chairs."),
    ("El médico le recomendó descansar.", "El doctor le aconsejó descansar."),
    ("¿Cuánto cuesta el boleto de autobús?", "¿Cuál es el precio del boleto de autobús?"),
    ("El concierto se canceló debido a la lluvia.", "Se canceló el concierto por la lluvia."),
    ("اشترى أحمد سيارة جديدة أمس.", "قام أحمد بشراء سيارة جديدة أمس."),
    ("ارتفعت أسعار النفط اليوم.", "أسعار النفط ترتفع اليوم."),
    ("وصل 25 طالبا إلى المدرسة.", "وصل ٢٥ طالبا إلى المدرسة."),
]
UNRELATED = [
    ("The cat is asleep on the sofa.", "Interest rates rose in March."),
    ("El gato duerme en el sofá.", "Mañana hay examen de química."),
    ("القط نائم على الأريكة.", "ارتفعت أسعار النفط اليوم."),
    ("👍", "👎"),
    ("Anna lent Peter the money.", "Peter lent Anna the money."),
    ("!!!", "???"),
]
NEGATED = [
    ("The payment was approved.", "The payment was not approved."),
    ("He is notable.", "He is not able."),
    ("أحمد ذهب إلى المدرسة", "أحمد ما ذهب إلى المدرسة"),
    ("He likes coffee.", "He doesn't like coffee."),
    ("I can log in to my account.", "I cannot log in to my account."),
    ("She went to the party yesterday.", "She didn't go to the party yesterday."),
    (
        "After months of talks between the parties, the committee has approved the budget.",
        "After months of talks between the parties, the committee has not approved the budget.",
    ),
    ("La tienda acepta tarjetas.", "La tienda no acepta tarjetas."),
    ("Siempre desayuno en casa.", "Nunca desayuno en casa."),
    (
        "El tequila es una bebida que se produce en varias regiones de México desde 1600.",
        "El tequila no es una bebida que se produce en varias regiones de México desde 1600.",
    ),
    ("ذهب الولد إلى المدرسة.", "لم يذهب الولد إلى المدرسة."),
    ("الجو بارد اليوم.", "الجو ليس باردا اليوم."),
    ("سيحضر الوزير الاجتماع غدا.", "لن يحضر الوزير الاجتماع غدا."),
    (
        "وافق البرلمان على القانون بعد نقاش طويل.",
        "لم يوافق البرلمان على القانون بعد نقاش طويل.",
    ),
]
RENUMBERED = [
    ("The invoice is for 120 dollars.", "The invoice is for 210 dollars."),
    ("Take 2 pills 2 times a day for 3 days", "Take 2 pills 3 times a day for 3 days"),
    ("The score was 2-1", "The score was 1-2"),
    ("12345", "12346"),
    ("Tengo un hijo", "Tengo dos hijos"),
    ("Cuesta quinientos pesos", "Cuesta seiscientos pesos"),
    ("They have two children.", "They have four children."),
    ("The dose is 1.5 mg.", "The dose is 15 mg."),
    ("It is -5 degrees outside.", "It is 5 degrees outside."),
    ("Move 3 boxes to room 7.", "Move 7 boxes to room 3."),
    (
        "The bridge, which was built in 1932 by a local firm, still carries most of the traffic.",
        "The bridge, which was built in 1954 by a local firm, still carries most of the traffic.",
    ),
    ("El vuelo sale a las 8 de la mañana.", "El vuelo sale a las 9 de la mañana."),
    ("قتل ٣ أشخاص في الحادث.", "قتل ٧ أشخاص في الحادث."),
    ("يبلغ سعر التذكرة 50 دينارا.", "يبلغ سعر التذكرة ٨٠ دينارا."),
]
OPENING = " ".join(f"The committee discussed item {n} of the agenda." for n in range(20))


@pytest.fixture(scope="module")
def featurizer(encoder):
    return PairFeatures(lambda: encoder.folder)


@pytest.fixture(scope="module")
def features(encoder, featurizer):
    def features(*pairs):
        frame = pd.DataFrame(pairs, columns=["text1", "text2"])
        for side in "12":
            vectors, cut = load_encoder(encoder.folder, "int8", "cpu", 1).encode(
                frame[f"text{side}"]
            )
            frame[f"vector{side}"], frame[f"truncated{side}"] = list(map(pack, vectors)), cut
        return featurizer(frame, {})

    return features


def test_it_has_the_features_that_the_code_computes(featurizer):
    assert MODEL.features == featurizer.names


@pytest.mark.parametrize("pair", SAME)
def test_one_text_written_twice_is_certain(features, pair):
    assert MODEL.vote.probabilities(features(pair))[0] == 1


@pytest.mark.parametrize("pair", REWORDED)
def test_yes(features, pair):
    assert MODEL.vote.probabilities(features(pair))[0] >= MODEL.threshold


@pytest.mark.parametrize("pair", UNRELATED + NEGATED + RENUMBERED)
def test_no(features, pair):
    assert MODEL.vote.probabilities(features(pair))[0] < MODEL.threshold


@pytest.mark.parametrize(
    "pair",
    [
        (f"{OPENING} They all went home happy.", f"{OPENING.lower()} A fire destroyed the hall."),
        (f"{OPENING} I want a refund. Thanks.", f"{OPENING} I do not want a refund. Thanks."),
        (OPENING, f"{OPENING} They all went home happy."),
        ("palabra " * 200 + "y compró un coche", "palabra " * 200 + "pero mañana llueve mucho"),
    ],
)
def test_texts_that_differ_only_past_the_encoders_cut(features, pair):
    assert MODEL.vote.probabilities(features(pair))[0] < MODEL.threshold


def test_explanations_name_the_cause_and_the_words(features, featurizer):
    found = reasons(
        MODEL.vote,
        features(NEGATED[0], RENUMBERED[0], SAME[1]),
        MODEL.features,
        [False, False, True],
    )
    assert found[0].startswith("negation")
    assert found[1].startswith("number")
    assert found[2] == "same_text"
    assert featurizer.unmatched("Ana compró un coche rojo", "Ana compró coches") == (
        ["un", "rojo"],
        [],
    )


texts = st.lists(
    st.sampled_from(["no", "El", "gato", "Gatos", "3", "٣", "لا", "والبيت", "?", "😀"]), min_size=1
).map(" ".join)


@settings(max_examples=40)
@given(texts, texts)
def test_features_are_finite_and_ignore_the_side_and_the_batch(features, first, second):
    alone, swapped = features((first, second)), features(NEGATED[0], (second, first))
    assert np.isfinite(alone.named).all()
    np.testing.assert_array_equal(alone.named[0], swapped.named[1])
    np.testing.assert_array_equal(alone.wide.toarray()[0], swapped.wide.toarray()[1])
