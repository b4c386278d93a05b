from paraspark.model.text.normalise import LONGEST, REMEMBERED, remembered


def test_only_so_many_short_texts_are_held():
    seen = []
    read = remembered(lambda text: seen.append(text) or text.upper())
    long = "a" * (LONGEST + 1)
    assert [read(text) for text in ("a", "a", long, long)] == ["A", "A", *[long.upper()] * 2]
    assert seen == ["a", long, long]
    for text in [*map(str, range(REMEMBERED)), "a"]:
        read(text)
    assert seen[-1] == "a"
