"""What users hold, at gensim's import paths."""

from wordvane.models import callbacks, glove, keyedvectors, phrases, word2vec
from wordvane.models.cooccurrence_counts import Cooccurrence, cooccurrence
from wordvane.models.glove import GloVe
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.phrases import FrozenPhrases, Phraser, Phrases
from wordvane.models.word2vec import FAST_VERSION, Word2Vec

__all__ = [
    "FAST_VERSION",
    "Cooccurrence",
    "FrozenPhrases",
    "GloVe",
    "KeyedVectors",
    "Phraser",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "cooccurrence",
    "glove",
    "keyedvectors",
    "phrases",
    "word2vec",
]
