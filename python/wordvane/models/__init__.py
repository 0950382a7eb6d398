"""What users hold, at gensim's import paths."""

from wordvane.models import callbacks, glove, keyedvectors, phrases, word2vec
from wordvane.models.context_model import ContextModel
from wordvane.models.cooccurrence_counts import Cooccurrence, cooccurrence
from wordvane.models.glove import GloVe
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.pairs import skipgram_pairs
from wordvane.models.phrases import FrozenPhrases, Phraser, Phrases
from wordvane.models.pmi import PMI
from wordvane.models.softmax import SoftmaxSkipGram
from wordvane.models.word2vec import FAST_VERSION, Word2Vec

__all__ = [
    "FAST_VERSION",
    "PMI",
    "ContextModel",
    "Cooccurrence",
    "FrozenPhrases",
    "GloVe",
    "KeyedVectors",
    "Phraser",
    "Phrases",
    "SoftmaxSkipGram",
    "Word2Vec",
    "callbacks",
    "cooccurrence",
    "glove",
    "keyedvectors",
    "phrases",
    "skipgram_pairs",
    "word2vec",
]
