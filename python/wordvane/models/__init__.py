"""What users hold, at gensim's import paths."""

from wordvane.models import callbacks, keyedvectors, word2vec
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.word2vec import FAST_VERSION, Word2Vec

__all__ = ["FAST_VERSION", "KeyedVectors", "Word2Vec", "callbacks", "keyedvectors", "word2vec"]
