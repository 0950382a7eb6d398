"""From text as people write it to lists of words."""

import os
import unicodedata
from collections.abc import Iterator

from wordvane import parameters
from wordvane._native.raw_text import WORD, plain_words
from wordvane.corpus.readers import LineSentence, PathLineSentences, TextCorpus, names_many_files
from wordvane.corpus.text import Source, to_block


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """A string as it is, or bytes decoded."""
    if isinstance(text, str):
        return text
    try:
        return str(text, encoding, errors)
    except TypeError:
        raise TypeError(
            f"Expected text as str or bytes, not {text!r:.60}. Pass one document at a time, and "
            "drop missing ones."
        ) from None


def deaccent(text: str | bytes) -> str:
    """The text without its combining marks: "Šéf" becomes "Sef"."""
    text = to_unicode(text)
    if text.isascii():
        return text
    text = unicodedata.normalize("NFD", text)
    for character in set(text):
        if unicodedata.category(character) == "Mn":
            text = text.replace(character, "")
    return unicodedata.normalize("NFC", text)


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """The runs of word characters other than digits. `to_lower` and `lower` mean `lowercase`."""
    text = to_unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        text = text.lower()
    return iter(WORD.findall(deaccent(text) if deacc else text))


def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: float = 2, max_len: float = 15
) -> list[str]:
    """A document's words in lower case, from `min_len` to `max_len` characters long.

    Words are those of `tokenize`, less any that start with "_". `deacc` removes accents. Bytes are
    read as UTF-8, skipping any that are not.
    """
    text = to_unicode(doc, "utf8", "ignore")
    return plain_words(deaccent(text.lower()) if deacc else text, min_len, max_len, False).split()


class RawText(TextCorpus):
    """Each line of a file, a folder's files or a stream, as `simple_preprocess` splits it.

    Unlike there, combining marks stay in their words, and the text is normalised to NFC.
    A line with no words gives no sentence. `limit` is the number of lines to read from each file.
    """

    def __init__(
        self,
        source: Source,
        max_sentence_length: int | None = None,
        limit: int | None = None,
        *,
        deacc: bool = False,
        min_len: int = 2,
        max_len: int = 15,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(max_sentence_length, parameters.encoding("encoding", encoding))
        self.source = source
        self.limit = parameters.optional_integer("limit", limit, 0)
        self.deacc = parameters.flag("deacc", deacc)
        self.min_len = parameters.integer("min_len", min_len, 0)
        self.max_len = parameters.integer("max_len", max_len, max(1, self.min_len))

    def _blocks(self) -> Iterator[bytes]:
        line_end = ""  # it belongs in the block of the word that follows it
        for block in self._lines().text_blocks():
            text = deaccent(block.lower()) if self.deacc else unicodedata.normalize("NFC", block)
            text = plain_words(line_end + text, self.min_len, self.max_len, True)
            line_end = "\n" if text.endswith("\n") else ""
            if text := text.removesuffix("\n"):
                yield to_block(text)

    def shards(self) -> list[TextCorpus] | None:
        return self._shards_of("source", getattr(self._lines(), "input_files", [self.source]))

    def _lines(self) -> TextCorpus:
        if isinstance(self.source, str | os.PathLike) and names_many_files(self.source):
            return PathLineSentences(self.source, None, self.limit, encoding=self.encoding)
        return LineSentence(self.source, None, self.limit, encoding=self.encoding)
