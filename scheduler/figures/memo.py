"""Tables that every zoom needs again are worked out once for each result."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from scheduler.model.result import Result

Options = ParamSpec("Options")
Value = TypeVar("Value")


def per_result(
    build: Callable[Concatenate[Result, Options], Value],
) -> Callable[Concatenate[Result, Options], Value]:
    """Remember the answers for as long as the result lives."""
    known: WeakKeyDictionary[Result, dict[Any, Value]] = WeakKeyDictionary()

    @wraps(build)
    def remembered(result: Result, /, *args: Options.args, **kwargs: Options.kwargs) -> Value:
        answers, key = known.setdefault(result, {}), (args, *kwargs.items())
        if key not in answers:
            answers[key] = build(result, *args, **kwargs)
        return answers[key]

    return remembered
