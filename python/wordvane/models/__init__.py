"""What users hold, at gensim's import paths."""
