"""`wordvane train`."""

import argparse
import time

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


def train(args: argparse.Namespace) -> None:
    arguments = model_arguments(args)
    corpus, files = open_corpus(args)
    _check_paths(args, files)
    if args.pretrained:
        arguments["pretrained"] = vectors_of(open_file(args.pretrained).model, args.pretrained)

    started = time.perf_counter()
    model = MODELS[args.model].cls(corpus, **arguments)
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


def _check_paths(args: argparse.Namespace, files: list[str]) -> None:
    inputs = [*args.corpus, *files, *filter(None, [args.pretrained])]
    if args.checkpoint:
        writing.refuse_overlap(args.checkpoint, inputs)
        inputs.append(args.checkpoint)
    writing.check_output(args, inputs)
