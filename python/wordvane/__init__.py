"""Fast, repeatable word embeddings with gensim's API."""
