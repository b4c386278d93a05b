"""What `--mask` does to a text."""

import regex

SPACE = r" \t\n\x0b\f\r"
# Bounded and possessive, so that a long text takes linear time. Closing punctuation stays.
MASKS = {
    regex.compile(rf"(?i)\b(?:https?://|www\.)[^{SPACE}]*[^{SPACE}.,;:!?)»،؟]"): "URL",
    regex.compile(r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++){1,8}+"): "EMAIL",
    regex.compile(r"\p{Nd}++(?:[.,٫٬]\p{Nd}++){0,8}+"): "0",
}


def masked(text: str) -> str:
    """With one stand-in for all numbers, one for URLs and one for e-mail addresses."""
    for pattern, stand_in in MASKS.items():
        text = pattern.sub(stand_in, text)
    return text
