"""The data for each epoch."""

import logging
from dataclasses import replace
from typing import Any

from wordvane.corpus.encoded import EncodedCorpus, ReadOptions
from wordvane.corpus.encoding import encode, is_fixed

logger = logging.getLogger(__name__)


class Passes:
    """Epoch n trains on the corpus's nth pass, until two passes in a row are the same.

    An iterable may give fresh walks or a new shuffle each time. Most give the same again, and
    from then on they are left alone.
    """

    def __init__(self, corpus: Any, first: EncodedCorpus, options: ReadOptions) -> None:
        self._corpus = corpus
        self.options = replace(options, progress=False)
        self._settled = is_fixed(corpus)
        self._epoch = 0
        self.latest = first

    def for_epoch(self, epoch: int) -> EncodedCorpus:
        """Epochs are asked for in order, though some may be skipped."""
        while self._epoch < epoch and not self._settled:
            fresh = encode(self._corpus, self.options)
            self._epoch += 1
            # A wrapper around a generator gives nothing the second time.
            self._settled = not len(fresh.tokens) or fresh.equals(self.latest)
            if self._settled:
                logger.info("the corpus gave nothing new, and will not be read again")
            else:
                self.latest = fresh
        return self.latest
