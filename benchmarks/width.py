"""One table over everything a user calls, beside gensim or Stanford's GloVe.

python benchmarks/width.py CORPUS [--raw TEXT] [--russian TEXT] [--graph FOLDER] [--stanford FOLDER]

Training rows are one epoch on 1.2 million tokens with 2 workers, unless they say otherwise. Their
quality is the percentage of frequent words' ten nearest neighbours that counting their contexts
also finds, since so little text answers no analogies. The other rows check that results agree.
The last column is one bare pass over the user's iterator, or a plain write and flush of the bytes.
"""

import argparse
import compileall
import logging
import re
import tempfile
from pathlib import Path

import gensim

import wordvane
from common import describe_machine, print_header, print_row
from rows import files, queries, text, training, vocabulary
from rows.contest import duration, run
from rows.data import Data, MissingInput

ROWS = training.ROWS | vocabulary.ROWS | queries.ROWS | text.ROWS | files.ROWS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="tokenised English, a sentence a line")
    parser.add_argument("--raw", type=Path, help="untokenised English")
    parser.add_argument("--russian", type=Path, help="untokenised Russian")
    parser.add_argument("--graph", type=Path, help="a folder for graphs.py")
    parser.add_argument("--stanford", type=Path, help="the folder with GloVe's programs")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows that match")
    parser.add_argument("--skip", default="$^", metavar="REGEX", help="leave out those that match")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size, for a trial")
    parser.add_argument("--list", action="store_true", help="print the rows' names, and stop")
    return parser.parse_args()


def report(name: str, data: Data) -> None:
    try:
        outcome = run(ROWS[name](data))
    except MissingInput as option:
        print_row(name, "", "", "", f"needs {option}", "")
        return
    times = duration(outcome.peer), duration(outcome.ours), f"{outcome.peer / outcome.ours:.1f}x"
    print_row(name, *times, outcome.verdict, duration(outcome.bare) if outcome.bare else "")


def main() -> None:
    arguments = parse_arguments()
    names = [n for n in ROWS if re.search(arguments.only, n) and not re.search(arguments.skip, n)]
    if arguments.list:
        print(*names, sep="\n")
        return
    compileall.compile_dir(wordvane.__path__[0], quiet=2)  # as pip would have, in a checkout
    logging.disable(logging.WARNING)
    scaled = f"; sizes times {arguments.scale:g}" if arguments.scale != 1 else ""
    print(f"{describe_machine()}; gensim {gensim.__version__}{scaled}")
    print_header(
        "task", "peer", "wordvane", "speed", "quality: peer / wordvane", "input or disk alone"
    )
    with tempfile.TemporaryDirectory() as folder:
        data = Data(arguments, Path(folder))
        for name in names:
            report(name, data)


if __name__ == "__main__":
    main()
