"""Coverage-guided fuzzing of the parsers that read users' files. `make fuzz` runs it.

    python tests/fuzz/parsers.py TARGET FOLDER [libFuzzer's options]

An input may load, or be refused with one of the documented errors. Anything else is a finding.
"""

import io
import logging
import pickle
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import gensim
import numpy as np

with atheris.instrument_imports(include=["wordvane"]):
    from wordvane import GloVe, KeyedVectors, ModelFileError, Phrases, VectorFileError, Word2Vec
    from wordvane.corpus import text
    from wordvane.corpus.encoded import ReadOptions
    from wordvane.corpus.encoding import encode
    from wordvane.corpus.readers import LineSentence
    from wordvane.formats import model_file
    from wordvane.models.saveload import load_any
    from wordvane.utils import RawText

SENTENCES = [["new", "york", "кот"], ["new", "york", "x1"]] * 2
SMALL = {"vector_size": 2, "min_count": 1, "epochs": 1, "workers": 1}
VECTORS = KeyedVectors.from_arrays(
    ["a", "кот", "x1"], np.float32([[1, -1e-9], [1e20, 0], [0.1, 7]])
)


def written(write, **options):
    stream = io.BytesIO()
    write(stream, **options)
    return stream.getvalue()


def read_corpus(data):
    text.BLOCK_SIZE = 1 + len(data) % 61
    with suppress(UnicodeError):
        found = [
            encode(reader(io.BytesIO(data)), ReadOptions()) for reader in (LineSentence, RawText)
        ]
        lines = list(io.StringIO(data.decode("utf-8-sig"), newline=None))
        assert found[0].equals(encode([line.split() for line in lines], ReadOptions()))
        assert found[1].equals(encode(list(RawText(io.BytesIO(data))), ReadOptions()))


def read_vectors(data, binary):
    with suppress(VectorFileError, EOFError, UnicodeDecodeError):
        vectors = KeyedVectors.load_word2vec_format(io.BytesIO(data), binary=binary)
        assert len(vectors.vectors) == len(vectors.index_to_key) == len(vectors.key_to_index)


def load_and_use(data):
    try:
        model = load_any(io.BytesIO(data))
    except ModelFileError:
        return
    with suppress(Exception):  # forged contents may be nonsense, but must not crash the process
        if hasattr(model, "train"):
            model.memory, model.progress = "1GB", False
            model.train(SENTENCES, epochs=1)
        elif hasattr(model, "most_similar"):
            model.most_similar(model.index_to_key[0])
        else:
            model[SENTENCES[0]]


def model_files():
    # Without checksums, since a forged file would have them right.
    model_file.crc32 = lambda data: 0
    phrases = Phrases(SENTENCES, min_count=1, threshold=0.1)
    models = [
        VECTORS,
        Word2Vec(SENTENCES, hs=1, **SMALL),
        GloVe(SENTENCES, **SMALL),
        phrases,
        phrases.freeze(),
    ]
    for model in models:
        model.lifecycle_events = None
    return [written(model.save) for model in models]


def gensim_files():
    model = gensim.models.Word2Vec(SENTENCES, hs=1, **SMALL)
    phrases = gensim.models.Phrases(SENTENCES, min_count=1, threshold=0.1)
    del model.random
    objects = [model, model.wv, phrases, phrases.freeze()]
    for each in objects:
        each.lifecycle_events = None
    return [pickle.dumps(each, protocol) for each in objects for protocol in (2, 4, 5)]


TARGETS = {
    "corpus": (read_corpus, lambda: ["\ufeffA cat_1\tsat\r\n\nİ дом\xa0ΟΔΟΣ\u2003日本".encode()]),
    "vector-text": (
        lambda data: read_vectors(data, binary=False),
        lambda: [written(VECTORS.save_word2vec_format, write_header=h) for h in (True, False)],
    ),
    "vector-binary": (
        lambda data: read_vectors(data, binary=True),
        lambda: [written(VECTORS.save_word2vec_format, binary=True)],
    ),
    "model-file": (load_and_use, model_files),
    "gensim-pickle": (load_and_use, gensim_files),
}


def main(target, folder, *options):
    warnings.simplefilter("ignore")
    logging.disable()
    check, make_seeds = TARGETS[target]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(make_seeds()):
        Path(folder, f"seed{number}").write_bytes(seed)
    atheris.Setup([sys.argv[0], folder, f"-artifact_prefix={folder}-", *options], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
