"""What every command shares: its parser, its messages and its results."""

import argparse
import json
import math
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeAlias

from wordvane.printable import printable

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"

# An argument as a library message names it: opening the message, or with "=" and perhaps a value.
_ARGUMENT = re.compile(r"""^(\w+)(?= must)|(?<![^ (])(\w+)=(?:(["'])([\w-]+)\3|(?=(\w)?))""")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {printable(message)}. See {self.prog} --help.\n")


def add_command(
    commands: Commands,
    run: Callable[[argparse.Namespace], None],
    summary: str,
    with_json: bool = True,
) -> Parser:
    """The parser of a command that is named after its function."""
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = commands.add_parser(run.__name__, help=summary, description=description)
    parser.set_defaults(run=run, parser=parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="show the log and tracebacks")
    if with_json:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def count(text: str) -> int:
    """The type of an option that is a whole number above 0."""
    if not text.isdecimal() or not 0 < int(text) < 2**63:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def option_for(name: str) -> str:
    return "--" + name.replace("_", "-")


def describe_error(error: BaseException, args: argparse.Namespace) -> str:
    """The message, with this command's options in place of the library's arguments."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."

    def as_option(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name not in args:
            return match[0]
        return option_for(name) + (f" {match[4] or ''}" if match[4] or match[5] else "")

    return _ARGUMENT.sub(as_option, str(error) or type(error).__name__)


def say(message: str) -> None:
    """Prints one line on standard error."""
    print(printable(message), file=sys.stderr)


def show(args: argparse.Namespace, result: Any, rows: Iterable[Iterable[object]] = ()) -> None:
    """Prints `result` if JSON was asked for, or else `rows` in columns."""
    if args.json:
        print(json.dumps(_as_json(result)))
        return
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _as_json(value: Any) -> Any:
    """JSON has no NaN, and keys can be of any type."""
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
