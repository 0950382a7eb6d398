"""The Cython modules, built from src/."""
