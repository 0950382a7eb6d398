"""`wordvane train`."""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wordvane.cli import writing
from wordvane.cli.console import Commands, add_command, say, show
from wordvane.cli.corpora import add_corpus, open_corpus
from wordvane.cli.models import MODELS, add_model_options, model_arguments
from wordvane.cli.reading import open_file, vectors_of


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, train, "train a model on text")
    parser.usage = "%(prog)s CORPUS [CORPUS ...] -o PATH [--model NAME] [options]"
    add_corpus(parser)
    writing.add_format(parser)
    parser.add_argument("--model", choices=MODELS, default="cbow", help="default: cbow")
    add_model_options(parser)
    parser.add_argument_group("on a cluster (skipgram, cbow, glove)").add_argument(
        "--scheduler", metavar="ADDRESS", help="train on this Dask scheduler's workers"
    )


def train(args: argparse.Namespace) -> None:
    arguments = model_arguments(args)
    corpus, files = open_corpus(args)
    _check_paths(args, files)
    if args.pretrained:
        arguments["pretrained"] = vectors_of(open_file(args.pretrained).model, args.pretrained)

    started = time.perf_counter()
    with _cluster(args) as on_cluster:
        model = MODELS[args.model].cls(corpus, **arguments, **on_cluster)
    seconds = time.perf_counter() - started
    writing.write_output(args, model, "The model")
    say(
        f"Trained {args.model} on {model.corpus_total_words:,} words in {seconds:.1f} s. "
        f"Saved {len(model.wv):,} vectors of size {model.wv.vector_size} to {args.output}."
    )
    result = {
        "model": args.model,
        "output": args.output,
        "format": writing.output_format(args),
        "corpus_words": model.corpus_total_words,
        "words": len(model.wv),
        "vector_size": model.wv.vector_size,
        "seconds": seconds,
        "loss_history": getattr(model, "loss_history", []),
    }
    show(args, result)


@contextmanager
def _cluster(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The constructor's argument for `--scheduler`."""
    if args.scheduler is None:
        yield {}
        return
    if "client" not in MODELS[args.model].defaults():
        args.parser.error(f"--scheduler is not an option of {args.model}")
    try:
        from distributed import Client
    except ImportError:
        raise ImportError(
            '--scheduler needs Dask. Install wordvane with the extra "dask".'
        ) from None
    with Client(args.scheduler, set_as_default=False) as client:
        yield {"client": client}


def _check_paths(args: argparse.Namespace, files: list[str]) -> None:
    inputs = [*args.corpus, *files, *filter(None, [args.pretrained])]
    if args.checkpoint:
        writing.refuse_overlap(args.checkpoint, inputs)
        inputs.append(args.checkpoint)
    writing.check_output(args, inputs)
