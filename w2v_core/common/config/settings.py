"""Settings are declared once, on a dataclass field, with their default, range and help.

The form, the command line and the saved run all read that declaration.
"""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message

_BOOLEANS = {"true": True, "on": True, "yes": True, "1": True}
_BOOLEANS |= {"false": False, "off": False, "no": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """The declaration of a setting. A default of None means that it is derived from the corpus."""

    label: str
    help: str
    kind: type
    default: Any = None
    low: float | None = None
    high: float | None = None
    choices: Mapping[str, str] | None = None  # value -> display name
    standard_form: Callable[[Any], Any] | None = None  # parses a value with its own syntax
    bare: str | None = None  # the value of its command-line flag when that has no argument

    def validate_value(self, name: str, value: Any) -> Any:
        """Return `value` converted to `kind`, or raise an error that states the allowed values."""
        if value is None and self.default is None:
            return None
        if self.standard_form:
            return self.standard_form(value)
        if self.choices is not None:
            allowed = Message("one of {choices}", choices=", ".join(self.choices))
            is_valid = isinstance(value, str) and value in self.choices
        elif self.low is not None and self.high is not None:
            low, high = self.low, self.high
            number_type: Any = Real
            allowed = Message("a number from {low:,} to {high:,}", low=low, high=high)
            if self.kind is int:
                number_type = Integral
                allowed = Message("an integer from {low:,} to {high:,}", low=low, high=high)
            is_in_range = (
                isinstance(value, number_type) and value <= self.high and not value < self.low
            )
            is_valid = is_in_range and not isinstance(value, bool)
        elif self.kind is tuple:
            allowed = Message("a list of strings")
            is_valid = isinstance(value, list | tuple) and all(isinstance(v, str) for v in value)
        else:
            allowed = Message("True or False") if self.kind is bool else Message("a string")
            is_valid = isinstance(value, self.kind)
        if not is_valid:
            raise ExplorerError(
                "{label} ({name}) must be {allowed}, not {value!r}.",
                label=self.label,
                name=name,
                allowed=allowed,
                value=value,
            )
        return self.kind(value)

    def parse_value(self, text: str) -> Any:
        """Parse `text` as `kind`, or return it unchanged on failure. Do not validate it."""
        if self.kind is bool:
            return _BOOLEANS.get(text.lower(), text)
        try:
            return self.kind(text.lower())
        except ValueError:
            return text

    def parse_typed_value(self, text: str) -> Any:
        """Parse `text` from a box, which may have full-width digits. Blank means None."""
        text = unicodedata.normalize("NFKC", text).strip().replace("。", ".")
        return self.parse_value(text) if text else None


def setting(label: str, help: str, kind: type, default: Any = None, **limits: Any) -> Any:
    """Return a dataclass field with a `Setting` in its metadata."""
    declaration = Setting(label, help, kind, default, **limits)
    return field(default=default, metadata={"setting": declaration})


def get_settings(config: Any) -> dict[str, Setting]:
    """Return the declarations of a `config` class or instance, by field name."""
    return {item.name: item.metadata["setting"] for item in fields(config)}


def validate_config(config: Any) -> None:
    """Validate and convert every field of a frozen `config`, from its `__post_init__`."""
    for name, declaration in get_settings(config).items():
        object.__setattr__(config, name, declaration.validate_value(name, getattr(config, name)))


def get_changed_settings(config: Any) -> dict[str, Any]:
    """Return the settings of `config` that differ from their declared defaults."""
    values = {name: (getattr(config, name), d.default) for name, d in get_settings(config).items()}
    return {name: value for name, (value, default) in values.items() if value != default}


def to_cli_flag(name: str) -> str:
    """Return the command-line flag for the setting `name`."""
    return "--" + name.replace("_", "-")
