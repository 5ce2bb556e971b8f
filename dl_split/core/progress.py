"""How the core tells a caller how far it has come, without printing."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a step, the items done and the items in all (0 where that is unknown)."""


def no_progress(step: str, done: int, total: int) -> None:
    """Ignore progress."""
