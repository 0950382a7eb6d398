import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from wordvane import KeyedVectors, Word2Vec
from wordvane.cli import main
from wordvane.pictures import plot_analogies, plot_loss, plot_words, save_map, save_projector

MARKUP = ["</script><script>document.title='run'</script>", "<img src=x>", "<!--", "$title&amp;"]
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def model(topic_sentences):
    return Word2Vec(topic_sentences, vector_size=16, sg=1, compute_loss=True)


@pytest.fixture(scope="module")
def vectors(model):
    """Three topics, and words that look like markup."""
    words = [word for word in model.wv.index_to_key if word[0] in "abc"]
    rows = model.wv[words + [f"h{n}" for n in range(len(MARKUP))]]
    return KeyedVectors.from_arrays(words + MARKUP, rows)


@pytest.fixture(scope="module")
def page(vectors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    vectors.save(folder / "in.wv")
    arguments = [str(folder / "in.wv"), "-o", str(folder / "map.html"), "--title", "<b>$data"]
    assert main(["explore", *arguments]) == 0
    return (folder / "map.html").read_text("utf-8")


def embedded(page, name):
    return re.search(f'id="{name}"[^>]*>(.*?)</', page, re.S)[1]


def test_the_map_keeps_topics_together(page, vectors):
    data = json.loads(embedded(page, "data"))
    assert data["words"] == vectors.index_to_key
    points = np.transpose(data["points"])[:120]
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(120)
    topics = np.array([word[0] for word in data["words"]])
    assert np.array_equal(topics[distances.argmin(axis=1)], topics[:120])


@pytest.mark.skipif(BROWSER is None, reason="no Chromium")
def test_the_map_works_in_a_browser(page, vectors, tmp_path):
    steps = (Path(__file__).parent / "use_map.js").read_text("utf-8")
    path = tmp_path / "map.html"
    before, end, after = page.rpartition("</body>")
    path.write_text(f"{before}<script>{steps}</script>{end}{after}", "utf-8")
    flags = "--headless --no-sandbox --disable-background-networking --virtual-time-budget=9000"
    command = [BROWSER, *flags.split(), f"--user-data-dir={tmp_path}", "--window-size=1200,800"]
    command += ["--dump-dom", f"{path.as_uri()}#word=b3"]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    seen = json.loads(html.unescape(embedded(dom, "seen")))

    def agrees(listed, *query):
        scores = [score for _, score in vectors.most_similar(*query, topn=12)]
        exact = dict(vectors.most_similar(*query, topn=len(vectors)))
        shown = [float(score) for _, score in listed]
        return shown == pytest.approx(scores, abs=1e-3) == [exact[word] for word, _ in listed]

    assert seen["errors"] == []
    assert agrees(seen["linked"], "b3")
    assert agrees(seen["searched"], "a1")
    assert agrees(seen["analogy"], ["a2", "c1"], ["a1"])
    assert agrees(seen["clicked"], seen["label"])
    assert "“nowhere” is not among" in seen["unknown"]
    assert seen["zoom"] == pytest.approx(2)
    assert seen["markup"] == [[word, word] for word in MARKUP]
    assert (seen["title"], seen["injected"]) == ("<b>$data", 0)


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (30, 1)])
@pytest.mark.parametrize("scale", [0, 1])
def test_degenerate_vectors_make_a_map(tmp_path, shape, scale):
    rows = scale * np.random.default_rng(0).normal(size=shape)
    save_map(KeyedVectors.from_arrays(range(shape[0]), rows), tmp_path / "map.html")
    points = json.loads(embedded((tmp_path / "map.html").read_text("utf-8"), "data"))["points"]
    assert np.shape(points) == (2, shape[0])
    assert np.abs(points).max() <= 1


def test_what_cannot_be_drawn_is_refused(tmp_path, model, monkeypatch):
    path = tmp_path / "map.html"
    with pytest.raises(ValueError, match="'b' holds NaN"):
        save_map(KeyedVectors.from_arrays("ab", np.array([[1.0], [np.nan]])), path)
    with pytest.raises(ValueError, match="at most 100,000"):
        save_map(KeyedVectors.from_arrays(range(100_001), np.ones((100_001, 1))), path, 10**6)
    with pytest.raises(ValueError, match="no vectors"):
        plot_words(model, [])
    with pytest.raises(TypeError, match="not the string"):
        plot_analogies(model, ["a1", "a2"])
    with pytest.raises(ValueError, match="compute_loss=True"):
        plot_loss(Word2Vec())
    monkeypatch.setitem(sys.modules, "plotly.offline", None)
    with pytest.raises(ImportError, match="plot extra"):
        save_map(model, path)
    assert not path.exists()


def test_three_words_are_drawn_at_their_true_distances(model):
    first, second = plot_words(model, {"a": ["a1", "a2"], "<b>": ["b1"]}).data
    assert (first.text, second.name) == (("a1", "a2"), "&lt;b&gt;")
    distance = np.hypot(first.x[0] - second.x[0], first.y[0] - second.y[0])
    assert distance**2 == pytest.approx(2 * model.wv.distance("a1", "b1"), abs=1e-5)


def test_plot_labels_stay_text(vectors):
    labels = plot_words(vectors, MARKUP).data[0].text
    assert not set("".join(labels)) & set("<>$")
    assert list(map(html.unescape, labels)) == MARKUP


def test_arrows_join_each_pair(model):
    figure = plot_analogies(model.wv, [("a1", "b1"), ("b1", "c1")])
    first, second = figure.layout.annotations
    assert (first.ax, first.ay) == (figure.data[0].x[0], figure.data[0].y[0])
    assert (first.x, first.y) == (second.ax, second.ay)


def test_the_loss_curve(model):
    (curve,) = plot_loss(model).data
    assert (curve.x, list(curve.y)) == ((1, 2, 3, 4, 5), model.loss_history)
    assert [curve.name for curve in plot_loss({"x": model, "y": model}).data] == ["x", "y"]


def test_projector_files_have_a_line_for_each_vector(tmp_path, model):
    rows = model.wv.vectors[:4]
    save_projector(KeyedVectors.from_arrays(["a\tb\n", " ", 3, "cut"], rows), tmp_path / "p", 3)
    assert np.array_equal(np.loadtxt(tmp_path / "p/vectors.tsv", "f4", delimiter="\t"), rows[:3])
    assert (tmp_path / "p/metadata.tsv").read_text() == "word\trank\na\\tb\\n\t1\n \t2\n3\t3\n"
    model.save(tmp_path / "in.wv")
    assert main(["convert", str(tmp_path / "in.wv"), str(tmp_path), "--format", "projector"]) == 0
    named = re.findall(r'_path: "(.*)"', (tmp_path / "projector_config.pbtxt").read_text())
    assert [len((tmp_path / name).read_text().splitlines()) for name in named] == [320, 321]
