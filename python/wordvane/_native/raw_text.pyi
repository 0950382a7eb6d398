import re

WORD: re.Pattern[str]

def plain_words(text: str, shortest: float, longest: float, keep_marks: bool) -> str: ...
