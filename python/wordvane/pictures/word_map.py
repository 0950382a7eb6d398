"""A map of the vocabulary, as one web page that needs no network."""

import base64
import html
import json
import warnings
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.cores import thread_count
from wordvane.formats.atomic import atomic_write
from wordvane.formats.streams import PathOrHandle
from wordvane.pictures.common import Vectors, extra, first_rows, principal_plane
from wordvane.printable import printable
from wordvane.vectors.search import unit_rows

DEFAULT_WORDS = 5_000
MAX_WORDS = 100_000
MAX_VALUES = 100_000_000  # a browser's longest string holds about twice this many

_PERPLEXITY = 30
_FEWEST_FOR_TSNE = 20
_WORDS_PER_THREAD = 4_000  # on fewer, OpenMP's threads mostly wait for each other
_COLOURS = 10  # as many as map_view.js has


def save_map(
    vectors: Vectors, path: PathOrHandle, limit: int = DEFAULT_WORDS, title: str = "Word map"
) -> None:
    """Writes a page with a zoomable map of the first `limit` words, search and analogies.

    Places come from t-SNE and colours from k-means. The page holds the vectors themselves, so
    the neighbours and cosines that it lists are the true ones among its words.
    """
    keys, rows = first_rows(vectors, limit)
    if len(keys) > (most := min(MAX_WORDS, MAX_VALUES // rows.shape[1])):
        raise ValueError(f"limit must be at most {most:,} for a map, not {limit}.")
    plotly = extra("plotly.offline").get_plotlyjs()
    extra("sklearn")  # its threads can be limited only once it is loaded
    directions = unit_rows(rows).astype(np.float32)
    with extra("threadpoolctl").threadpool_limits(thread_count(1 + len(keys) // _WORDS_PER_THREAD)):
        points, clusters = _layout(directions), _clusters(directions)
    data = {
        "words": list(map(printable, keys)),
        "points": np.round(points, 4).T.tolist(),
        "clusters": clusters.tolist(),
        "vectors": base64.b64encode(np.round(directions * 32767).astype("<i2").tobytes()).decode(),
    }
    page = Template(_resource("map.html")).substitute(
        title=html.escape(printable(title)),
        style=_resource("map.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        plotly=plotly,
        script=_resource("map_view.js") + _resource("map.js"),
    )
    with atomic_write(path) as stream:
        stream.write(page.encode())


def _resource(name: str) -> str:
    return files("wordvane.pictures").joinpath(name).read_text("utf-8")


def _layout(directions: NDArray[np.float32]) -> NDArray[np.float64]:
    """A point for each row, within the square from -1 to 1."""
    points = principal_plane(directions)
    if len(points) >= _FEWEST_FOR_TSNE and points[:, 1].std() > 1e-6:
        tsne = extra("sklearn.manifold").TSNE(
            perplexity=min(_PERPLEXITY, len(points) / 4),
            init=(points * 1e-4 / points[:, 0].std()).astype(np.float32),
            max_iter=500,
            angle=0.8,
            random_state=0,
        )
        points = tsne.fit_transform(directions).astype(np.float64)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return points / max(float(np.abs(points).max()), 1e-6)


def _clusters(directions: NDArray[np.float32]) -> Any:
    kmeans = extra("sklearn.cluster").KMeans(min(_COLOURS, len(directions)), random_state=0)
    with warnings.catch_warnings(action="ignore"):  # equal vectors just share a colour
        return kmeans.fit_predict(directions)
