import gzip
import inspect
import io
import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from wordvane import KeyedVectors, Phrases, Word2Vec, __version__
from wordvane.cli import main
from wordvane.cli.models import MODELS, OPTIONS
from wordvane.models.saveload import load_any
from wordvane.models.settings import setting_names
from wordvane.training.checkpoint import Checkpoint
from wordvane.utils import simple_preprocess


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="module")
def model(topic_sentences):
    return Word2Vec(topic_sentences, vector_size=16, sg=1, compute_loss=True)


@pytest.fixture
def text(topic_sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in topic_sentences)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text(text)
    model.save("model.wv")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(line, *more):
        try:
            status = main([*line.split(), *more])
        except SystemExit as exit:
            status = exit.code
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture
def answer(run):
    def answer(line):
        status, out, err = run(line, "--json")
        assert status == 0, err
        return json.loads(out)

    return answer


def same_vectors(first, second):
    return first.index_to_key == second.index_to_key and np.array_equal(
        first.vectors, second.vectors
    )


@pytest.mark.parametrize("name", MODELS)
def test_training_gives_what_the_library_does(answer, topic_sentences, name):
    result = answer(f"train corpus.txt -o out.wv --model {name} --vector-size 8 --window 2")
    expected = MODELS[name].cls(topic_sentences, 8, 2, **MODELS[name].fixed)
    assert same_vectors(load_any("out.wv").wv, expected.wv)
    assert (result["words"], result["corpus_words"]) == (320, 24000)
    assert answer("info out.wv")["kind"] == type(expected).__name__


@pytest.mark.parametrize("name", MODELS)
def test_every_setting_has_an_option(name):
    cls = MODELS[name].cls
    settings = set(setting_names(cls)) & set(inspect.signature(cls).parameters)
    assert settings <= {*OPTIONS, *MODELS[name].fixed}


def test_options_reach_the_model(answer):
    answer("train corpus.txt -o out.wv --hs --negative 0 --no-cbow-mean --sample 1e-2 --memory 1MB")
    model = Word2Vec.load("out.wv")
    settings = (model.sg, model.hs, model.negative, model.cbow_mean, model.sample, model.memory)
    assert settings == (0, 1, 0, 0, 0.01, 2**20)


def test_files_folders_and_stdin_are_one_corpus(answer, folder, text, monkeypatch):
    lines = text.encode().splitlines(keepends=True)
    (folder / "parts" / "b").mkdir(parents=True)
    (folder / "parts" / "a.gz").write_bytes(gzip.compress(b"".join(lines[:500]).strip()))
    (folder / "parts" / "b" / "c").write_bytes(b"".join(lines[500:900]))
    (folder / "parts" / ".DS_Store").write_bytes(b"\xff\0\0")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"".join(lines[900:]))))
    answer("train parts - -o parts.wv")
    answer("train corpus.txt -o whole.wv")
    assert same_vectors(load_any("parts.wv").wv, load_any("whole.wv").wv)


def test_raw_text_is_tokenised(answer, folder):
    lines = ["The Café, at 9 o'clock: a THE end."] * 20
    (folder / "raw.txt").write_text("\n".join(lines), "utf-16")
    answer("train raw.txt -o out.wv --tokenize --deacc --min-len 1 --encoding utf-16")
    expected = Word2Vec([simple_preprocess(line, deacc=True, min_len=1) for line in lines])
    assert same_vectors(load_any("out.wv").wv, expected.wv)


def test_an_interrupted_run_resumes_to_the_same_vectors(run, answer, monkeypatch):
    save = Checkpoint.save

    def save_then_interrupt(self, method, state):
        save(self, method, state)
        if state.epoch == 2:
            raise KeyboardInterrupt

    line = "train corpus.txt -o out.wv --checkpoint run.ck"
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "is_due", lambda self: True)
        patch.setattr(Checkpoint, "save", save_then_interrupt)
        assert run(line) == (130, "", "wordvane: interrupted. The same command resumes.\n")
    assert "resuming from run.ck" in run(line).err
    answer("train corpus.txt -o straight.wv")
    assert same_vectors(load_any("out.wv").wv, load_any("straight.wv").wv)


def test_pretrained_vectors_can_be_frozen(answer, model):
    answer("train corpus.txt -o out.vec --vector-size 16 --pretrained model.wv --freeze")
    assert same_vectors(KeyedVectors.load_word2vec_format("out.vec"), model.wv)


def test_progress_goes_to_standard_error(run):
    status, out, err = run("train corpus.txt -o out.wv --progress")
    assert (status, out) == (0, "")
    assert "training: 100%" in err


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ("v.txt", "text"),
        ("v.vec.gz", "text"),
        ("v.bin", "binary"),
        ("v.bin.xz", "binary"),
        ("v.wv.gz", "wordvane"),
        ("v --format glove", "text"),
        ("v.txt --format binary", "binary"),
        ("v.bin --format vectors", "wordvane"),
    ],
)
def test_every_format_is_written_and_recognised(answer, model, output, found):
    path = answer(f"convert model.wv {output}")["output"]
    assert answer(f"info {path}")["format"] == found
    nearest = [tuple(entry.values()) for entry in answer(f"similar {path} a1")]
    assert nearest == model.wv.most_similar("a1")


def test_gensim_files_are_read(answer, model):
    model.wv.to_gensim().save("gensim.kv")
    assert answer("info gensim.kv")["format"] == "gensim"
    answer("convert gensim.kv few.wv --limit 7")
    assert KeyedVectors.load("few.wv").index_to_key == model.wv.index_to_key[:7]


def test_queries(run, answer, model):
    def words(line):
        return [entry["word"] for entry in answer(line)]

    for option, search in [("", model.wv.most_similar), ("--cosmul", model.wv.most_similar_cosmul)]:
        expected = [word for word, _ in search(["a2", "b1"], ["a1"], 4, restrict_vocab=99)]
        assert words(f"analogy model.wv a1 a2 b1 -n 4 --restrict-vocab 99 {option}") == expected
    expected = [word for word, _ in model.wv.most_similar(["a2", "b1"], ["a1"])]
    assert words("similar model.wv a2 b1 --minus a1") == expected
    word, score = model.wv.most_similar("a1")[0]
    assert run("similar model.wv a1 -n 1").out.split() == [word, f"{score:.4f}"]


def test_odd_keys_can_be_asked_for_and_stay_text(run, answer):
    keys = [7, "\x1b[2Jtwo\nlines", ("a", b"b"), "\ud800"]
    KeyedVectors.from_arrays(keys, np.ones((4, 2), np.float32)).save("odd.wv")
    assert [entry["word"] for entry in answer("similar odd.wv 7")][:2] == [keys[1], ["a", "b'b'"]]
    lines = run("similar odd.wv 7").out.splitlines()
    assert [line.split("  ")[0] for line in lines] == [
        r"\x1b[2Jtwo\nlines",
        "('a', b'b')",
        r"\ud800",
    ]


def test_evaluate_tells_the_kinds_of_set_apart(run, answer, folder, model):
    best = model.wv.most_similar(["a2", "b1"], ["a1"])[0][0]
    (folder / "q").write_text(f": part 1\nA1 a2 b1 {best}\na1 a2 b1 h1\n: other\nw x y z\n")
    (folder / "p").write_text("A set of pairs\na1,a2,9\na1,b1,2\nc1,d1,1\nx,y,5\n")
    analogies, pairs = answer("evaluate model.wv q p")
    assert (analogies["accuracy"], analogies["used"], analogies["total"]) == (0.5, 2, 3)
    assert [section["accuracy"] for section in analogies["sections"]] == [0.5, None]
    assert (pairs["used"], pairs["total"]) == (3, 4)
    assert pairs["pearson"] == model.wv.evaluate_word_pairs("p")[0][0]
    assert answer("evaluate model.wv q --case-sensitive")[0]["used"] == 1
    assert "50.0% correct" in run("evaluate model.wv q p --sections").out.splitlines()[1]


def test_info(run, answer, model, topic_sentences):
    facts = answer("info model.wv")
    assert (facts["words"], facts["vector_size"], facts["settings"]["sg"]) == (320, 16, 1)
    assert facts["loss_history"] == model.loss_history
    assert ["corpus_words", "24,000"] in map(str.split, run("info model.wv").out.splitlines())
    Phrases(topic_sentences, threshold=3).save("phrases")
    assert answer("info phrases")["settings"]["threshold"] == 3
    assert "has no word vectors" in run("similar phrases a1").err


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train corpus.txt", 2, "required: -o"),
        ("train corpus.txt -o o --model glove --hs", 2, "--hs is not an option of glove"),
        ("train corpus.txt -o o --model skipgram --cbow-mean", 2, "only of cbow"),
        ("train corpus.txt -o o --deacc", 2, "--deacc needs --tokenize"),
        ("train corpus.txt -o o --window five", 2, "invalid number"),
        ("train corpus.txt -o o --vector-size 0", 1, "--vector-size must be an integer from 1"),
        ("train corpus.txt -o o --min-count 999", 1, "--min-count 999"),
        ("train corpus.txt -o o --alpha 1000 --model glove", 1, "diverged"),
        ("train corpus.txt -o o --freeze", 1, "--freeze applies to pretrained"),
        ("train corpus.txt missing -o o", 1, "missing: No such file"),
        ("train model.wv -o o", 1, "--encoding latin-1"),
        ("train empty -o o", 1, "has no files"),
        ("train corpus.txt -o ./corpus.txt", 1, "is also read"),
        ("train corpus.txt -o o --checkpoint o", 1, "is also read"),
        ("train . -o o", 1, "whose files are the corpus"),
        # model.wv is no corpus, so these show that the output is checked before it is read.
        ("train model.wv -o missing/o", 1, "o: No such file"),
        ("train model.wv -o empty", 1, "empty: "),
        ("similar model.wv A1", 1, "'A1' is not among the 320 words. Did you mean 'a1'?"),
        ("similar model.wv a1 -n 0", 2, "above 0"),
        ("similar missing a1", 1, "missing: No such file"),
        ("similar corpus.txt a1", 1, "is not a vector file"),
        ("similar cut.wv a1", 1, "damaged or cut short"),
        ("info cut.txt.gz", 1, "damaged or cut short"),
        ("evaluate model.wv corpus.txt", 1, "No line of corpus.txt"),
        ("convert model.wv model.wv --format text", 1, "is also read"),
        ("explore model.wv -o missing/map.html", 1, "No such file"),
        ("tarin", 2, "invalid choice"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, folder, line, status, message):
    (folder / "empty").mkdir()
    (folder / "cut.wv").write_bytes((folder / "model.wv").read_bytes()[:-99])
    (folder / "cut.txt.gz").write_bytes(gzip.compress(b"a 1 2\n" * 99)[:-9])
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    result = run(line)
    assert (result.status, result.out, result.err.count("\n")) == (status, "", 1)
    assert message in result.err
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


def test_help_shows_each_models_defaults(run):
    assert "(skipgram, cbow: 5; glove: 15" in " ".join(run("train --help").out.split())
    assert run("--version").out == f"wordvane {__version__}\n"
    assert "explore" in run("").err


def test_commands_can_be_piped(text):
    def pipe(line, data):
        command = [sys.executable, "-m", "wordvane", *line.split()]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    vectors = pipe("train - -o - --format binary --model skipgram", text.encode())
    assert pipe("similar - c1 -n 1", vectors).startswith(b"c")


def test_starting_imports_nothing_slow():
    code = "import sys, wordvane.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "plotly", "sklearn", "tqdm", "smart_open"} & set(modules)
