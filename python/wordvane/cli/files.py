"""`wordvane convert`, `info` and `explore`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordvane.cli import writing
from wordvane.cli.console import Commands, add_command, count, say, show
from wordvane.cli.reading import add_source, open_source, source_vectors, vectors_of
from wordvane.models.keyedvectors import KeyedVectors
from wordvane.models.settings import setting_names
from wordvane.pictures import word_map


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, convert, "write vectors in another format")
    add_source(parser)
    parser.add_argument("output", metavar="OUTPUT", help="a path, or - for stdout")
    writing.add_format(parser)
    parser.add_argument("--limit", type=count, metavar="N", help="keep only the first N vectors")

    add_source(add_command(commands, info, "describe a model or a vector file"))

    parser = add_command(
        commands, explore, "write a zoomable map of the words as a web page", False
    )
    add_source(parser)
    parser.add_argument("-o", "--output", required=True, metavar="PATH", help="the HTML file")
    parser.add_argument(
        "--limit",
        type=count,
        default=word_map.DEFAULT_WORDS,
        metavar="N",
        help="map the first N words (default: %(default)s)",
    )
    parser.add_argument("--title", help="default: the name of the file")


def convert(args: argparse.Namespace) -> None:
    writing.check_output(args, [args.source])
    model = open_source(args).model
    if args.limit:
        vectors = vectors_of(model, args.source)
        model = vectors.vectors_for_all(vectors.index_to_key[: args.limit], copy_vecattrs=True)
    writing.write_output(args, model, args.source)
    chosen = writing.output_format(args)
    say(f"Wrote {args.output} in the {chosen} format.")
    show(args, {"output": args.output, "format": chosen})


def info(args: argparse.Namespace) -> None:
    file_format, model = open_source(args)
    facts: dict[str, Any] = {"format": file_format, "kind": type(model).__name__}
    if isinstance(vectors := getattr(model, "wv", model), KeyedVectors):
        facts["words"], facts["vector_size"] = vectors.vectors.shape
        facts["first_words"] = vectors.index_to_key[:10]
    if corpus_words := getattr(model, "corpus_total_words", 0):
        facts["corpus_words"] = corpus_words
    if losses := getattr(model, "loss_history", []):
        facts["loss_history"] = losses
    settings = {name: getattr(model, name) for name in setting_names(type(model))}
    facts["settings"] = {n: v for n, v in settings.items() if isinstance(v, str | int | float)}
    show(args, facts, _rows(facts))


def _rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in facts.items():
        if isinstance(value, dict):
            yield from [(name, "")] if value else []
            yield from ((f"  {setting}", chosen) for setting, chosen in value.items())
        elif isinstance(value, list):
            yield name, " ".join(f"{v:.4g}" if isinstance(v, float) else str(v) for v in value)
        else:
            yield name, f"{value:,}" if isinstance(value, int) else value


def explore(args: argparse.Namespace) -> None:
    writing.check_output(args, [args.source])
    vectors = source_vectors(args)
    title, target = args.title or Path(args.source).name, writing.target_of(args.output)
    word_map.save_map(vectors, target, args.limit, title)
    say(f"Mapped {min(len(vectors), args.limit):,} words. Open {args.output} in a browser.")
