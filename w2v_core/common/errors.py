"""The exceptions for invalid user input."""

from w2v_core.common.messages import Message

OUT_OF_MEMORY = Message("The machine ran out of memory; use less text or fewer dimensions.")


class ExplorerError(ValueError):
    """Invalid input or settings. `message` gives the cause and the remedy, and is shown in full."""

    def __init__(self, template: str, /, **values: object) -> None:
        self.message = Message(template, **values)
        super().__init__(self.message)


class NothingToLearnError(ExplorerError):
    """The corpus has no word with a context, so there are no training pairs."""
