from typing import Any

MAX_LANES: int

class Trainer:
    def prepare(self, weights: Any, objective: Any, plan: Any, epoch: Any) -> None: ...
    def run(
        self, first_round: int, end_round: int, threads: int, totals: dict[str, float]
    ) -> None: ...
    def cancel(self) -> None: ...
