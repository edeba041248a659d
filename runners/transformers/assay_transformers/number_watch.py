"""JSON's grammar has numbers of any size, and the grader reads only those that fit a double."""

import math
import re

NUMERIC_START = re.compile(rb"[-+.eE]*[0-9][-+.eE0-9]*")
NUMBER = re.compile(rb"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
STRING = re.compile(rb'"([^"\\]|\\.)*"', re.DOTALL)


def numeric_starts(words: list[bytes]) -> dict[int, bytes]:
    """By token, what it would add to a number, if that holds a digit."""
    return {token: found[0] for token, word in enumerate(words) if (found := NUMERIC_START.match(word))}


def overflowing_tokens(text: bytes, starts: dict[int, bytes]) -> list[int]:
    """Those that would take a number past the largest double, if they followed `text`."""
    bare = STRING.sub(b" ", text)
    if b'"' in bare:
        return []
    open_number = bare[len(bare.rstrip(b"-+.eE0123456789")) :]
    numbers = ((token, NUMBER.match(open_number + start)) for token, start in starts.items())
    return [token for token, number in numbers if number and math.isinf(float(number[0]))]
