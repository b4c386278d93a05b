import random

import pytest
import tokenizers

from paraspark.model.tokenizer import Tokenizer

TEXTS = [
    "Take 5 µg, or 3 Ω… ½ of it.",
    "¿Dónde está mi pedido? أين طلبي؟ ﷺ 🙂",
    "Привет, где мой заказ? <mask> [SEP]",
    "㍿ and ㌔",
    "मेरा ऑर्डर कहाँ है? สวัสดี",
    "a\0\0b 내 주문은 어디에 있나요 我的订单在哪里",
]


@pytest.mark.parametrize("model", ["encoder", "network"])
def test_the_tokens_are_those_of_the_whole_vocabulary(request, model, encoder, network):
    path = request.getfixturevalue(model).folder / "tokenizer.json"
    whole, lean = tokenizers.Tokenizer.from_file(str(path)), Tokenizer(path)
    whole.no_padding()
    whole.no_truncation()
    draw, pieces = random.Random(0), sorted(whole.get_vocab())
    mixed = ["".join(draw.choices(pieces, k=6)).replace("▁", " ") for _ in range(500)]
    for number, text in enumerate([*TEXTS, *mixed]):
        assert lean.encode(text, "and").ids == whole.encode(text, "and").ids, text
        assert number > 1 or len(lean._absent) == 3
