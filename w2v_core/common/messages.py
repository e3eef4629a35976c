"""Translatable user-facing messages.

A message is an English string, so the command line and the API simply print it. It also stores its
template and values, so a page can format the template's translation with the same values.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any, Self


class Message(str):
    """`Message("{name} is missing.", name=name)`. A value may be a message too.

    The value `cli_hint` is in no template. Only the command line prints it, after an error.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        if isinstance(template, cls) and not values:
            return template
        message = super().__new__(cls, template.format(**values) if values else template)
        message.template, message.values = str(template), values
        return message

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[str]]:
        return partial(type(self), **self.values), (self.template,)


class Note(Message):
    """A message that is stored with a corpus or a run, so its translations are never removed."""


def join_with_commas(parts: Iterable[str]) -> str:
    return reduce(lambda joined, last: Message("{some}, {last}", some=joined, last=last), parts)


def join_with_or(parts: Iterable[str]) -> str:
    return reduce(lambda joined, last: Message("{some} or {last}", some=joined, last=last), parts)


def to_json(value: object) -> Any:
    """Convert `value` to a JSON-serializable form, preserving the templates of messages."""
    if isinstance(value, Message):
        values = {name: to_json(inner) for name, inner in value.values.items()}
        return {"template": value.template, "values": values}
    native = getattr(value, "item", lambda: value)()  # unwraps a NumPy scalar
    return native if isinstance(native, int | float | None) else str(native)


def from_json(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    return Message(stored["template"], **{n: from_json(v) for n, v in stored["values"].items()})
