"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], object]

_QUIET_SECONDS = 1.0  # short work shows no bar unless asked to


@contextmanager
def progress_bar(
    show: bool | None,
    description: str,
    total: int | None = None,
    unit: str = "words",
    done: int = 0,
) -> Iterator[Advance]:
    """Yields a function to call with each amount of work done.

    With `show=None` the bar appears on long work in a terminal or notebook.
    """
    if not (_someone_is_watching() if show is None else show):
        yield lambda amount: None
        return
    from tqdm.auto import tqdm

    delay = 0 if show else _QUIET_SECONDS
    with tqdm(
        desc=description, total=total, initial=done, unit=f" {unit}", unit_scale=True, delay=delay
    ) as bar:
        yield bar.update


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
