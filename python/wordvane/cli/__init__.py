"""The `wordvane` command."""

import argparse
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wordvane import __version__
from wordvane.cli import corpora, demo, evaluate, files, queries, train
from wordvane.cli.console import Parser, describe_error, say
from wordvane.cluster.connection import ClusterError
from wordvane.training.method import DivergenceError

__all__ = ["main"]

# What the library raises for bad input. Anything else is a bug, and keeps its traceback.
_MISTAKES = (ValueError, TypeError, OSError, MemoryError, ImportError, NotImplementedError)
_INTERRUPTED, _BROKEN_PIPE = 130, 141  # as a shell reports those signals


def build_parser() -> Parser:
    parser = Parser(prog="wordvane", description="Train word vectors, and query and draw them.")
    parser.add_argument("--version", action="version", version=f"wordvane {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (train, corpora, queries, evaluate, files, demo):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status."""
    parser = build_parser()
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help(sys.stderr)
        return 2
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _notices_on_stderr(args):
            args.run(args)
            sys.stdout.flush()
    except KeyboardInterrupt:
        resumable = getattr(args, "checkpoint", None)
        say("wordvane: interrupted." + (" The same command resumes." if resumable else ""))
        return _INTERRUPTED
    except BrokenPipeError:  # as after `| head`. Python's own last flush must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (*_MISTAKES, DivergenceError, ClusterError) as error:
        if args.verbose:
            raise
        say(f"wordvane: error: {describe_error(error, args)}")
        return 1
    return 0


@contextmanager
def _notices_on_stderr(args: argparse.Namespace) -> Iterator[None]:
    """Shows the library's warnings and its log, a line each."""
    logger, handler = logging.getLogger("wordvane"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("wordvane: %(message)s"))
    handler.addFilter(lambda record: args.verbose or _is_news(record))
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"wordvane: {message}")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _is_news(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING or record.name == "wordvane.training.checkpoint"
