"""Text from outside, made safe to store and to print."""

import re

# Control codes, marks that reorder text, and the surrogates that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()
