"""How Word2Vec's work is cut up. Each choice trades speed against the staleness of a step."""

import os
from dataclasses import dataclass, replace

from wordvane._native.word2vec import MAX_LANES


@dataclass(frozen=True)
class Plan:
    lanes: int
    job_size: int  # tokens, before subsampling
    noise_weight: float  # how many textbook noise samples one row may stand for
    noise_reuse: int  # how many tiles a drawn noise word serves
    step_limit: float
    noise_pool: int = 256
    experiment: int = 0


def make_plan(
    token_count: int, word_count: int, workers: int, skip_gram: bool, rate: float
) -> Plan:
    lanes = min(workers, MAX_LANES)
    plan = Plan(lanes, 20000, 2.5 if skip_gram else 0.63, 16, 1e9)
    return replace(plan, **eval(f"dict({os.environ.get('X', '')})"))
