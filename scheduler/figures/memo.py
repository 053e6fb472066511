"""What every zoom needs again is worked out once for each result."""

from collections.abc import Callable
from functools import wraps
from threading import Condition
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache, cached
from cachetools.keys import methodkey

from scheduler.model.result import Result

Options = ParamSpec("Options")
Value = TypeVar("Value")
MOST_ANSWERS = 16  # Of one function, for one result.


def per_result(
    build: Callable[Concatenate[Result, Options], Value],
) -> Callable[Concatenate[Result, Options], Value]:
    """Remember the latest answers while the result lives. Of threads that ask at once, one does the work."""
    known: WeakKeyDictionary[Result, Any] = WeakKeyDictionary()

    @wraps(build)
    def remembered(result: Result, /, *args: Options.args, **kwargs: Options.kwargs) -> Value:
        if result not in known:
            known.setdefault(result, cached(LRUCache(MOST_ANSWERS), methodkey, condition=Condition())(build))
        answer: Value = known[result](result, *args, **kwargs)
        return answer

    return remembered
