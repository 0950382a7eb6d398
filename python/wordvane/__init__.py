"""Fast, repeatable word embeddings with gensim's API."""

from wordvane import models, utils
from wordvane.cluster.connection import ClusterError
from wordvane.corpus.vocabulary import EmptyCorpusError
from wordvane.formats.model_file import ModelFileError
from wordvane.formats.vector_reader import VectorFileError
from wordvane.models import (
    PMI,
    ContextModel,
    Cooccurrence,
    FrozenPhrases,
    GloVe,
    KeyedVectors,
    Phrases,
    SoftmaxSkipGram,
    Word2Vec,
    cooccurrence,
    skipgram_pairs,
)
from wordvane.models.corpus import Corpus
from wordvane.models.indexer import Int8Indexer
from wordvane.training.loop import StopTraining
from wordvane.training.method import DivergenceError

__version__ = "0.2.0"

__all__ = [
    "PMI",
    "ClusterError",
    "ContextModel",
    "Cooccurrence",
    "Corpus",
    "DivergenceError",
    "EmptyCorpusError",
    "FrozenPhrases",
    "GloVe",
    "Int8Indexer",
    "KeyedVectors",
    "ModelFileError",
    "Phrases",
    "SoftmaxSkipGram",
    "StopTraining",
    "VectorFileError",
    "Word2Vec",
    "cooccurrence",
    "models",
    "skipgram_pairs",
    "utils",
]
