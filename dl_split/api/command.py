"""What every function of the API starts with: checking its keywords, and opening the cache."""

import gc
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Concatenate, get_args

from dl_split.core.errors import UsageError, suggest
from dl_split.core.options import Options
from dl_split.scan.run import Run, carry_out


def command[**P, T](function: Callable[Concatenate[Run, P], T]) -> Callable[P, T]:
    """Turn the caller's options into the `Run` that `function` takes first.

    The type of its `**options` says which it takes. Any other is refused, so that none is accepted and ignored.
    """
    signature = inspect.signature(function)
    *own, shared = list(signature.parameters.values())[1:]
    names = [parameter.name for parameter in own]
    accepted = list(get_args(shared.annotation)[0].__annotations__)

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        options = {name: keywords.pop(name) for name in list(keywords) if name not in names}
        for name in options.keys() - accepted:
            raise UsageError(
                f"{function.__name__.lstrip('_')}() has no option '{name}'.", suggest(name, names + accepted)
            )
        given = Options.of({name: value for name, value in options.items() if value is not None})
        with _seldom_collecting():
            return carry_out(lambda run: function(run, *arguments, **keywords), given)

    call.__signature__ = signature.replace(parameters=[*own, shared])  # type: ignore[attr-defined]
    return call


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A run makes millions of objects and next to no cycles, so looking for those is mostly wasted."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        if thresholds != gc.get_threshold():  # Otherwise another thread's run has raised it, and will restore it.
            gc.set_threshold(*thresholds)
