"""Plotly figures, for notebooks."""

import html
from collections.abc import Iterable, Mapping
from typing import Any

from wordvane.pictures.common import Vectors, drawable, extra, principal_plane, table_of
from wordvane.printable import printable
from wordvane.vectors.search import unit_rows

Figure = Any  # plotly.graph_objects.Figure
_ARROW = {"arrowhead": 2, "arrowwidth": 1.5, "arrowcolor": "#8a94a6", "standoff": 6, "text": ""}


def plot_words(vectors: Vectors, words: Iterable[Any] | Mapping[str, Iterable[Any]]) -> Figure:
    """The words on the plane that best fits their directions (PCA).

    `words` is a list, or a mapping from the name of a group to its list, with a colour for each.
    """
    groups = words if isinstance(words, Mapping) else {"": words}
    return _scatter(vectors, {name: _listed(group) for name, group in groups.items()})


def plot_analogies(vectors: Vectors, pairs: Iterable[tuple[Any, Any]]) -> Figure:
    """An arrow for each pair, such as ("man", "woman"). Parallel arrows make good analogies."""
    listed = [_listed(pair) for pair in _listed(pairs)]
    if any(len(pair) != 2 for pair in listed):
        raise ValueError('Expected pairs of words, as in [("man", "woman"), ("king", "queen")].')
    figure = _scatter(vectors, {"from": [a for a, _ in listed], "to": [b for _, b in listed]})
    tails, heads = figure.data
    axes = {"xref": "x", "yref": "y", "axref": "x", "ayref": "y"}
    arrows = [
        {"ax": ax, "ay": ay, "x": x, "y": y, **axes, **_ARROW}
        for ax, ay, x, y in zip(tails.x, tails.y, heads.x, heads.y, strict=True)
    ]
    return figure.update_layout(annotations=arrows, showlegend=False)


def plot_loss(models: Any) -> Figure:
    """The mean loss of each epoch, for a model or for a mapping from names to models."""
    named = models if isinstance(models, Mapping) else {type(models).__name__: models}
    figure = _figure(showlegend=len(named) > 1, xaxis_title="epoch", yaxis_title="mean loss")
    for name, model in named.items():
        if not (losses := list(getattr(model, "loss_history", ()))):
            raise ValueError(
                f"{name} has no loss_history. Pass a trained model; Word2Vec records its loss "
                "only with compute_loss=True."
            )
        epochs = list(range(1, len(losses) + 1))
        figure.add_scatter(x=epochs, y=losses, name=_as_text(name), mode="lines+markers")
    longest = max((len(trace.x) for trace in figure.data), default=0)
    return figure.update_xaxes(dtick=1 if longest <= 20 else None)


def _scatter(vectors: Vectors, groups: dict[str, list[Any]]) -> Figure:
    keys = list(dict.fromkeys(key for group in groups.values() for key in group))
    points = principal_plane(unit_rows(drawable(keys, table_of(vectors)[keys])))
    place = dict(zip(keys, points.tolist(), strict=True))
    figure = _figure(showlegend=len(groups) > 1, yaxis_scaleanchor="x")
    for name, group in groups.items():
        figure.add_scatter(
            x=[place[key][0] for key in group],
            y=[place[key][1] for key in group],
            text=list(map(_as_text, group)),
            name=_as_text(name),
            mode="markers+text",
            textposition="top center",
            marker_size=9,
            hoverinfo="text",
            cliponaxis=False,
        )
    bare = {"showticklabels": False, "zeroline": False}
    return figure.update_xaxes(bare).update_yaxes(bare)


def _figure(**layout: Any) -> Figure:
    figure = extra("plotly.graph_objects").Figure()
    return figure.update_layout(template="plotly_white", margin=dict.fromkeys("lrtb", 40), **layout)


def _listed(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, str):
        raise TypeError(f"Expected a list, not the string {items[:40]!r}.")
    return list(items)


def _as_text(key: Any) -> str:
    """Plotly reads tags in a label, and TeX between dollars."""
    return html.escape(printable(key), quote=False).replace("$", "&#36;")
