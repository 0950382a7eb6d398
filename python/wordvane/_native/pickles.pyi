from collections.abc import Callable
from typing import Any

class Python2Pickle(ValueError): ...

def load(
    data: bytes,
    name: Callable[[Any, Any], Any],
    call: Callable[[Any, Any], Any],
    build: Callable[[Any, Any], Any],
) -> Any: ...
