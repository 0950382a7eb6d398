"""Tokenising and phrases."""

from functools import partial
from typing import Any
from unicodedata import category, normalize

import gensim

import wordvane
from rows.contest import LIBRARIES, Contest, same
from rows.data import Data
from wordvane.models.phrases import ENGLISH_CONNECTOR_WORDS


def preprocess(data: Data, option: str) -> Contest:
    lines = data.lines(option)
    return Contest.of(
        lambda library: sum(map(len, map(library.utils.simple_preprocess, lines))),
        LIBRARIES,
        same(),
    )


def raw_vocabulary(data: Data) -> Contest:
    path = data.folder / "raw.txt"
    lines = data.lines("raw")  # less those with combining marks, at which only gensim cuts words
    unmarked = (line for line in lines if not any(category(c)[0] == "M" for c in set(line.lower())))
    path.write_text(normalize("NFC", "\n".join(unmarked)), "utf-8")

    def build(library: Any) -> list[str]:
        model = library.models.Word2Vec(workers=2)
        if library is wordvane:
            model.build_vocab(wordvane.utils.RawText(path))
        else:
            with path.open(encoding="utf-8") as file:
                model.build_vocab(map(gensim.utils.simple_preprocess, file))
        return model.wv.index_to_key

    return Contest.of(build, LIBRARIES, same())


same_counts = same(lambda model: dict(model.vocab.items()))


def learn_from_lists(data: Data) -> Contest:
    sentences = data.english.sentences
    return Contest.of(lambda library: library.models.Phrases(sentences), LIBRARIES, same_counts)


def learn_from_file(data: Data) -> Contest:
    path = data.english_file

    def learn(library: Any) -> Any:
        lines = library.models.word2vec.LineSentence(path)
        return library.models.Phrases(lines, connector_words=ENGLISH_CONNECTOR_WORDS)

    return Contest.of(learn, LIBRARIES, same_counts)


def freeze(data: Data) -> Contest:
    return Contest.of(lambda model: model.freeze().phrasegrams, data.phrases, same())


def merge_corpus(data: Data, models: str) -> Contest:
    sentences = data.english.sentences
    return Contest.of(lambda model: sum(map(len, model[sentences])), getattr(data, models), same())


def merge_sentence(data: Data, models: str) -> Contest:
    sentence = ["the", "united", "states"]
    return Contest.of(lambda model: model[sentence], getattr(data, models), same())


ROWS = {
    "simple_preprocess, English": partial(preprocess, option="raw"),
    "simple_preprocess, Russian": partial(preprocess, option="russian"),
    "build_vocab from raw text": raw_vocabulary,
    "Phrases from lists": learn_from_lists,
    "Phrases from a file, with connector words": learn_from_file,
    "Phrases.freeze": freeze,
    "iterate over phrases[corpus]": partial(merge_corpus, models="phrases"),
    "iterate over frozen[corpus]": partial(merge_corpus, models="frozen_phrases"),
    "phrases[3 words]": partial(merge_sentence, models="phrases"),
    "frozen[3 words]": partial(merge_sentence, models="frozen_phrases"),
}
