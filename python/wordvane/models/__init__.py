"""What users hold, at gensim's import paths."""

from wordvane.models import callbacks, keyedvectors, phrases, word2vec
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.phrases import FrozenPhrases, Phraser, Phrases
from wordvane.models.word2vec import FAST_VERSION, Word2Vec

__all__ = [
    "FAST_VERSION",
    "FrozenPhrases",
    "KeyedVectors",
    "Phraser",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "keyedvectors",
    "phrases",
    "word2vec",
]
