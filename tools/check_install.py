"""Checks that an installed wordvane is whole, and that every model learns, through its command."""

import json
import random
import shutil
import subprocess
import sysconfig
import tempfile
from importlib.metadata import files, version
from pathlib import Path

from wordvane._native import cpu
from wordvane.cli.models import MODELS

SOURCE = Path(__file__).resolve().parents[1] / "python"


def check_files() -> None:
    installed = {path.as_posix() for path in files("wordvane")}
    expected = {
        path.relative_to(SOURCE).as_posix()
        for path in (SOURCE / "wordvane").rglob("*.*")
        if path.suffix not in (".pyc", ".so", ".pyd") and not path.name.startswith(".")
    }
    modules = [name for name in installed if name.endswith((".so", ".pyd"))]
    stubs = {name.split(".")[0] + ".pyi" for name in modules}
    missing = (expected | stubs) - installed
    assert modules and not missing, f"not installed: {missing or 'any compiled module'}"


def run(*arguments: object) -> object:
    command = shutil.which("wordvane", path=sysconfig.get_path("scripts"))
    return json.loads(subprocess.check_output([command, *map(str, arguments), "--json"]))


def check_training(folder: Path) -> None:
    """Each sentence mostly keeps to one letter's words, so those must be neighbours."""
    draw = random.Random(0)
    topics = [[f"{letter}{number}" for number in range(30)] for letter in "abcdefgh"]
    strays = [word for topic in topics for word in topic]  # GloVe learns only from pairs it sees
    sentences = (draw.choices(draw.choice(topics) * 30 + strays, k=12) for _ in range(5000))
    corpus, model = folder / "corpus.txt", folder / "model.wv"
    corpus.write_text("\n".join(map(" ".join, sentences)))
    for name in MODELS:
        run("train", corpus, "-o", model, "--model", name, "--vector-size", 20)
        nearest = [entry["word"] for entry in run("similar", model, "c1")]
        assert all(word.startswith("c") for word in nearest), f"{name} gave {nearest}"


if __name__ == "__main__":
    check_files()
    with tempfile.TemporaryDirectory() as scratch:
        check_training(Path(scratch))
    print(f"wordvane {version('wordvane')} is whole, and trains on {cpu.target_name()}.")
