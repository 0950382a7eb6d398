"""Pictures of vectors. All but `save_projector` need the `plot` extra."""

from wordvane.pictures.plots import plot_analogies, plot_loss, plot_words
from wordvane.pictures.projector import save_projector
from wordvane.pictures.word_map import save_map

__all__ = ["plot_analogies", "plot_loss", "plot_words", "save_map", "save_projector"]
