"""The result of a backend's self-check."""

import json
import time
from dataclasses import dataclass, field

from w2v_core.common.messages import from_json, to_json


@dataclass(frozen=True)
class CheckResult:
    """The `reason` why a backend failed, or its speed at skip-gram with negative sampling."""

    reason: str | None = None
    words_per_second: float | None = None
    made_at: float = field(default_factory=time.time)

    @property
    def passed(self) -> bool:
        return self.reason is None

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"reason": to_json(self.reason)})

    @classmethod
    def from_json(cls, text: str | bytes) -> "CheckResult":
        return cls(**{name: from_json(value) for name, value in json.loads(text).items()})


def summarize_error(error: Exception) -> str:
    """Return the first line of `error`. Compilers and drivers give many, but that says the most."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
