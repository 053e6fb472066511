"""Finding and ordering jobs: `user=genomics tasks>=8 run>1h`, or any words of their names."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from scheduler.editing import jobs as paths
from scheduler.editing.fields import FIELDS
from scheduler.model.errors import InputError
from scheduler.model.workload import Job, Workload

MAX_TERMS = 12
_SIGNS = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
# A number may be followed by its unit after a space, as the table shows it: `run > 1 h 30 min`.
_QUANTITY = r"(?:[\d.,]+ ?(?:[kmgt]i?b|min|[wdhms])\b ?)+(?<=[a-z])(?!\S)"
_TERM = re.compile(rf'(?:(\w+)\s*({"|".join(_SIGNS)})\s*)?(?:"([^"]*)"|({_QUANTITY}|\S+))', re.I)


def matching(workload: Workload, query: str) -> list[Job]:
    """The jobs that meet every term."""
    terms = _TERM.findall(query[:1000])
    if len(terms) > MAX_TERMS or len(query) > 1000:
        raise InputError(f"a filter can have {MAX_TERMS} terms and 1,000 characters", field="filter")
    found = list(workload.jobs)
    for name, sign, quoted, bare in terms:
        try:
            test = _condition(name, sign, quoted or bare) if name else _word(quoted or bare, bool(bare))
        except InputError as error:
            raise InputError(error.cause, field="filter") from None
        found = list(filter(test, found))
    return found


def _word(word: str, bare: bool) -> Callable[[Job], bool]:
    if bare and re.search("[<>=]", word):
        raise InputError(f'{word} needs a field, a sign and a value, like user=genomics or limit=""')
    word = word.casefold()
    return lambda job: word in f"{job.id}\n{job.name}\n{job.user}\n{job.queue}".casefold()


def _condition(spelling: str, sign: str, typed: str) -> Callable[[Job], bool]:
    if not (name := paths.named(spelling)):
        raise InputError(f"there is no field {spelling}; try arrival, run, limit, tasks, gpus, user or kind")
    wanted, compare, get = FIELDS[name].value(typed), _SIGNS[sign], paths.getter(name)

    def meets(value: Any) -> bool:
        if sign in ("=", "!="):
            return _same(value, wanted) == (sign == "=")
        return value is not None and bool(compare(value, wanted))

    if sign not in ("=", "!=") and not isinstance(wanted, int | float):
        raise InputError(f"{sign} needs a number or a time; use = or != for {spelling}")
    if name in paths.TASK_FIELDS:
        return lambda job: any(meets(getattr(tasks, name)) for tasks in job.tasks)
    return lambda job: meets(get(job))


def _same(value: Any, wanted: Any) -> bool:
    if isinstance(value, tuple) and wanted:
        return set(wanted) <= set(value)
    return bool(value.casefold() == wanted.casefold() if isinstance(value, str) else value == wanted)


def ordered(jobs: Sequence[Job], by: str) -> Sequence[Job]:
    """By a flat field, descending after a minus; else in file order. Jobs without the value come last."""
    if (name := by.removeprefix("-")) not in paths.FLAT or FIELDS[name].lines:
        return jobs
    get = paths.getter(name)
    key = (lambda job: _natural(get(job))) if FIELDS[name].read is str else get
    known = [job for job in jobs if get(job) not in (None, "", ())]
    unknown = [job for job in jobs if get(job) in (None, "", ())] if len(known) < len(jobs) else []
    return sorted(known, key=key, reverse=by != name) + unknown


def _natural(text: str) -> str:
    return text.zfill(20) if text.isdecimal() else text.casefold()
