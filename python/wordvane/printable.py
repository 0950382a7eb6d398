"""Showing a user's text."""

import re

# Control characters, line separators and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def printable(value: object) -> str:
    """The value as one line of text that cannot steer a terminal, with escapes such as \\t."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))
