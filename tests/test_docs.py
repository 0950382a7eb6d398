"""Every ```python example in the manual runs, in order, in one namespace for each page."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=lambda p: p.name
)
def test_examples_run(page, lee_sentences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    royalty = [["the", "king", "and", "queen", "met", "a", "man", "and", "a", "woman"]] * 5
    Path("corpus.txt").write_text("\n".join(map(" ".join, lee_sentences + royalty)), "utf-8")
    namespace = {"sentences": [list(words) for words in lee_sentences]}
    for example in EXAMPLE.finditer(text_of(page)):
        lines_before = text_of(page).count("\n", 0, example.start(1))
        exec(compile("\n" * lines_before + example[1], str(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_api_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
    assert text_of(generator["PAGE"]) == generator["render"](), "run: python docs/make_api.py"
