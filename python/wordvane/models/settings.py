"""A model's settings: attributes that are checked whenever they are set, and saved by name."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Setting(Generic[Value]):
    """With `window = Setting(integer, 1)`, assigning calls `integer("window", value, 1)`."""

    def __init__(self, check: Callable[..., Value], *bounds: Any) -> None:
        self._check, self._bounds = check, bounds

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: type | None = None) -> Value:
        value: Value = self if model is None else vars(model)[self._name]  # type: ignore[assignment]
        return value

    def __set__(self, model: Any, value: Any) -> None:
        vars(model)[self._name] = self._check(self._name, value, *self._bounds)


def setting_names(cls: type) -> list[str]:
    return [name for name in dir(cls) if isinstance(getattr(cls, name), Setting)]
