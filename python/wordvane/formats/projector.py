"""The files that TensorBoard's embedding projector reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._native import vector_rows
from wordvane.formats.atomic import atomic_write
from wordvane.printable import printable

_BLOCK_VALUES = 1 << 17
_CONFIG = b"""embeddings {
  tensor_name: "words"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def write_projector(folder: Path, keys: Sequence[Any], vectors: NDArray[Any]) -> None:
    """The rank column keeps a blank key's line from being skipped, and can colour the points."""
    folder.mkdir(parents=True, exist_ok=True)
    labels = (f"{printable(key)}\t{rank}\n" for rank, key in enumerate(keys, 1))
    step = max(1, _BLOCK_VALUES // vectors.shape[1])
    with (
        atomic_write(folder / "projector_config.pbtxt") as config,
        atomic_write(folder / "metadata.tsv") as metadata,
        atomic_write(folder / "vectors.tsv") as values,
    ):
        config.write(_CONFIG)
        metadata.write("".join(["word\trank\n", *labels]).encode())
        for start in range(0, len(vectors), step):
            values.write(_tab_separated(vectors[start : start + step]))


def _tab_separated(rows: NDArray[Any]) -> bytes:
    floats = np.ascontiguousarray(rows, np.float32)
    lines = bytes(vector_rows.format_rows([b""] * len(rows), floats, False))
    return lines[1:].replace(b"\n ", b"\n").replace(b" ", b"\t")
