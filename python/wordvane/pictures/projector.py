"""Export for TensorBoard."""

import os
from pathlib import Path

from wordvane.formats.projector import write_projector
from wordvane.pictures.common import Vectors, first_rows


def save_projector(
    vectors: Vectors, folder: str | os.PathLike[str], limit: int | None = None
) -> None:
    """Writes the first `limit` vectors into a folder, for `tensorboard --logdir FOLDER`."""
    write_projector(Path(folder).expanduser(), *first_rows(vectors, limit))
