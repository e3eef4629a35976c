"""Size limits for reading. Every reader's bytes are counted here as they are produced."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.processes import MemoryLimitError, WorkerExitError, WorkerProcess
from w2v_core.corpus.readers.parsers import Parser, run_parser
from w2v_core.corpus.readers.sources import Records

# The same text passes through every stage, so the limit applies to each stage separately.
UNPACKED, PARSED, READ = "unpacked", "parsed", "read"
MAX_LIST_BYTES = 20_000_000  # in a word list or an evaluation set
_PARSER_OVERHEAD_BYTES = 100_000_000
_ITEMS_PER_POLL = 500


class Budget:
    """A limit of `max_bytes` on one or more files.

    Bytes charged to it are also charged to `parent`. `on_poll` is called often, and may raise to
    cancel reading.
    """

    def __init__(
        self,
        name: str,
        max_bytes: float = math.inf,
        on_poll: Callable[[], object] = lambda: None,
        parent: "Budget | None" = None,
    ) -> None:
        self.name, self._max_bytes, self._on_poll = name, max_bytes, on_poll
        self._charged_budgets: list[Budget] = [*(parent._charged_budgets if parent else ()), self]
        self._process: WorkerProcess = parent._process if parent else WorkerProcess(is_quiet=True)
        self._used_bytes = Counter[str]()

    def create_child(self, name: str, max_bytes: float) -> "Budget":
        return Budget(name, max_bytes, self._on_poll, self)

    def check_size(self, size: int) -> None:
        """Raise if `size`, known in advance, exceeds the limit. Nothing is charged."""
        for budget in self._charged_budgets:
            if size > budget._max_bytes:
                raise budget._create_limit_error(UNPACKED)

    def charge_bytes(self, stage: str, size: int) -> None:
        self._on_poll()
        for budget in self._charged_budgets:
            budget._used_bytes[stage] += size
            if budget._used_bytes[stage] > budget._max_bytes:
                raise budget._create_limit_error(stage)

    def charge_items[Item](self, stage: str, texts: Iterable[Item]) -> Iterator[Item]:
        for text in texts:
            self.charge_bytes(stage, count_utf8_bytes(text))
            yield text

    def iter_with_polling[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield `items`, calling `on_poll` periodically so that a long loop can be cancelled."""
        for index, item in enumerate(items):
            if index % _ITEMS_PER_POLL == 0:
                self._on_poll()
            yield item

    def run_parser(self, parser: Parser, data: object, memory_bytes: int) -> Iterator[Any]:
        """Yield the items of `parser(data)`, which runs in a child process, and charge for them.

        The child may use `memory_bytes`, a fixed overhead, and twice the remaining budget.
        """
        budget = min(self._charged_budgets, key=Budget._get_remaining_bytes)
        max_memory_bytes = _PARSER_OVERHEAD_BYTES + memory_bytes + 2 * budget._get_remaining_bytes()
        items = self._process.stream(
            run_parser, parser, data, on_poll=self._on_poll, max_memory_bytes=max_memory_bytes
        )
        try:
            yield from self.charge_items(PARSED, items)
        except MemoryLimitError:
            raise budget._create_limit_error(PARSED) from None
        except WorkerExitError:
            raise RuntimeError("its parser crashed") from None

    def close(self) -> None:
        self._process.close()

    def _get_remaining_bytes(self) -> float:
        return self._max_bytes - self._used_bytes[PARSED]

    def _create_limit_error(self, stage: str) -> ExplorerError:
        name, megabytes = self.name, self._max_bytes / 1e6
        return ExplorerError(
            Message(
                "{name} holds more than the limit of {megabytes:,.0f} MB; use a part of it.",
                name=name,
                megabytes=megabytes,
            )
            if stage == UNPACKED
            else Message(
                "{name} holds more than the limit of {megabytes:,.0f} MB once its text is "
                "extracted; use a part of it.",
                name=name,
                megabytes=megabytes,
            )
        )


def count_utf8_bytes(text: Any) -> int:
    """Return the UTF-8 size of `text`: a string, `Records`, or nested lists of them."""
    if isinstance(text, Records):
        return count_utf8_bytes(map("".join, [text.texts, *text.labels.values()]))
    if not isinstance(text, str):
        return sum(map(count_utf8_bytes, filter(None, text)))
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
