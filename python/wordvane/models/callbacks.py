"""Hooks into training."""

from typing import Any

from wordvane.training.loop import StopTraining

__all__ = ["CallbackAny2Vec", "StopTraining"]


class CallbackAny2Vec:
    """Subclass this and pass instances as `callbacks=`.

    Hooks run in the thread that called `train`, while no other thread touches the model. Any of
    them may raise `StopTraining`.
    """

    def on_train_begin(self, model: Any) -> None:
        """Called before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, with `model.loss_history` up to date."""

    def on_train_end(self, model: Any) -> None:
        """Called after the last epoch, or after `StopTraining`."""
