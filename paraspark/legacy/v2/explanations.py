"""How two texts relate, and the reasons for a decision in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from paraspark.legacy.v1.explanations import SAME
from paraspark.legacy.v1.reading import WORD_OR_SYMBOL
from paraspark.legacy.v2.contrasts import changed_choice, opposites
from paraspark.legacy.v2.examination import Examination
from paraspark.legacy.v2.verdicts import CONTRADICTION, ENTAILMENT, log_odds, unpack_verdict
from paraspark.legacy.v2.wording import without_courtesies
from paraspark.model.text.normalise import fold, stem
from paraspark.model.text.spelling import identity

# Below this cosine, texts are about different things.
UNRELATED = 0.45
# From this share of aligned words up, one text is the other with a change.
NEAR_COPY = 0.6
MOST_REASONS = 3
QUOTED_CHARACTERS = 60
ORDINALS = ("first", "second")
FACTS = {
    **{kind: f"the {kind}s differ" for kind in ("amount", "date", "time", "code", "link", "sign")},
    "emoji": "the emoji differ",
}
UNREAD = {
    "unreadable": "they differ in letters that the model can't read",
    "too_long_to_read": "they differ in more text than the model can read",
}
CHOICES = {
    "certainty": "the certainty or obligation differs",
    "tense": "the tense differs",
    "quantifier": "how many or how often differs",
    "question": "they ask different questions",
    "day": "the day differs",
}

Part = TypeVar("Part")


@dataclass(frozen=True)
class Decision:
    """`rules` are those that said no. `verdict` is there if the judge read the pair."""

    texts: tuple[str, str]
    pair: Examination
    is_paraphrase: bool
    rules: tuple[str, ...]
    verdict: bytes | None

    @property
    def decided_by(self) -> str:
        return "rule" if self.pair.same or self.rules else "judge" if self.verdict else "features"

    @property
    def relation(self) -> str | None:
        """None where the stages that ran can't tell."""
        named = self.pair.named
        if self.is_paraphrase:
            return "same"
        if set(self.rules) & set(UNREAD):
            return None
        if self.rules:
            other_things = {"code_differs", "link_differs"} & set(self.rules)
            alike = named["aligned_share_min"] >= NEAR_COPY or named["cosine"] >= NEAR_COPY
            return "contradiction" if alike and not other_things else "different"
        if not self.verdict:
            return "different" if named["cosine"] < UNRELATED else None
        verdict = unpack_verdict(self.verdict)
        second_follows, first_follows = self._given_order(*log_odds(verdict, ENTAILMENT) > 0)
        if first_follows != second_follows:
            return "first_says_more" if second_follows else "second_says_more"
        # An entailment model takes unrelated statements for competing accounts of one thing.
        contradicts = log_odds(verdict, CONTRADICTION).mean() > 0 and named["cosine"] >= UNRELATED
        return "contradiction" if contradicts else "different"

    @property
    def reasons(self) -> str:
        if self.pair.same:
            once = identity(self.texts[0]) == identity(self.texts[1])
            return SAME if once else "only courtesies, spelling or notation differ"
        if self.rules:
            return "; ".join(map(self._broken, self.rules[:MOST_REASONS]))
        return "; ".join(
            [*self._for()] if self.is_paraphrase else [*self._against()][:MOST_REASONS]
        )

    @property
    def unmatched(self) -> tuple[str, str]:
        """Each text's words that have no counterpart in the other."""
        return self._given_order(
            *(" ".join(w.written for w in s.unmatched) for s in self.pair.sides)
        )

    def _given_order(self, one: Part, other: Part) -> tuple[Part, Part]:
        return (other, one) if self.pair.normalised.swapped else (one, other)

    def _both(self, what: str, words: tuple[str, str]) -> str:
        first, second = (_short(word) or "none" for word in self._given_order(*words))
        return f"{what}: {first}, {second}"

    def _broken(self, rule: str) -> str:
        kind = rule.removesuffix("_differs")
        return UNREAD.get(rule) or self._both(FACTS[kind], self.pair.normalised.differences[kind])

    def _for(self) -> Iterator[str]:
        follows = self.verdict and log_odds(unpack_verdict(self.verdict), ENTAILMENT).min() > 0
        yield "each follows from the other" if follows else "they are close in meaning"
        if all(phrases := self._phrases()):
            yield f"reworded: {phrases[0]} / {phrases[1]}"

    def _against(self) -> Iterator[str]:
        named, relation, phrases = self.pair.named, self.relation, self._phrases()
        if named["cosine"] < UNRELATED and named["aligned_share_max"] < NEAR_COPY:
            yield "they are about different things"
            return
        yield from (causes := list(self._contrasts()))
        adding = {"first_says_more": 0, "second_says_more": 1}.get(relation or "")
        if adding is None and any(phrases) and not all(phrases):
            adding = int(bool(phrases[1]))
        if causes:
            return
        if adding is not None and phrases[adding]:
            yield f"the {ORDINALS[adding]} adds: {phrases[adding]}"
            return
        if relation == "contradiction":
            yield "they contradict each other"
        if all(phrases):
            yield f"the words differ: {phrases[0]} / {phrases[1]}"
        elif not any(phrases) and not named["moved_words"]:
            yield "the forms of their words, or their punctuation, differ"
        else:
            yield "their words are put together differently"

    def _contrasts(self) -> Iterator[str]:
        named, small = self.pair.named, self.pair.small
        negations = self._given_order(*(" ".join(r.negations) for r in self.pair.readings))
        opposed = opposites(*small)
        if bool(negations[0]) != bool(negations[1]) and not opposed:
            side = int(bool(negations[1]))
            yield f"only the {ORDINALS[side]} is negated: {_short(negations[side])}"
        if opposed and named["opposites"]:
            yield self._both("opposite words", opposed)
        if named["aligned_share_min"] >= NEAR_COPY:
            if named["roles_swapped"] or named["traded_alone"]:
                yield "the same words have other roles"
            for name, what in CHOICES.items():
                words = changed_choice(small[0], small[1], name)
                if all(words) or (name == "certainty" and any(words) and not any(negations)):
                    yield self._both(what, words)

    def _phrases(self) -> list[str]:
        """Each text's runs of words that the other lacks, as they stand in it."""
        texts = [without_courtesies(text) for text in self.texts]
        words = [list(WORD_OR_SYMBOL.finditer(text)) for text in texts]
        stems = [[stem(fold(word[0]) or word[0]) for word in side] for side in words]
        phrases = []
        for text, side, ours, theirs in zip(
            texts, words, stems, map(set, stems[::-1]), strict=True
        ):
            places = groupby(range(len(side)), [s not in theirs for s in ours].__getitem__)
            runs = [list(run) for lacking, run in places if lacking]
            spans = (text[side[run[0]].start() : side[run[-1]].end()] for run in runs)
            phrases.append(_short(" … ".join(spans)))
        return phrases


def _short(words: str) -> str:
    return words if len(words) <= QUOTED_CHARACTERS else f"{words[:QUOTED_CHARACTERS]}…"
