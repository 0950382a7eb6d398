"""Fast, repeatable word embeddings with gensim's API."""

from wordvane import models, utils
from wordvane.corpus.vocabulary import EmptyCorpusError
from wordvane.models import FrozenPhrases, KeyedVectors, Phrases, Word2Vec
from wordvane.training.loop import StopTraining
from wordvane.training.method import DivergenceError

__version__ = "0.1.0"

__all__ = [
    "DivergenceError",
    "EmptyCorpusError",
    "FrozenPhrases",
    "KeyedVectors",
    "Phrases",
    "StopTraining",
    "Word2Vec",
    "models",
    "utils",
]
