"""Slurm's short way to list hosts."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_NODES
from scheduler.model.units import quoted

_ITEM = re.compile(r"(?:[^\s,=\[\]]++|\[\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*+\])++")


@lru_cache(maxsize=1024)
def expand(hosts: str) -> tuple[str, ...]:
    """`r[1-2]n[08-10,15],login` as names."""
    if _ITEM.sub("", hosts).strip(", "):
        raise InputError(f"{quoted(hosts)} is not a list of hosts like node[01-04,07]")
    names: list[str] = []
    for item in _ITEM.findall(hosts):
        stems = [""]
        for index, part in enumerate(re.split(r"[\[\]]", item)):
            endings = _numbers(part) if index % 2 else [part]
            if len(names) + len(stems) * len(endings) > MAX_NODES:
                raise InputError(f"{quoted(hosts)} names more than {MAX_NODES:,} hosts")
            stems = [stem + ending for stem in stems for ending in endings]
        names += stems
    return tuple(names)


def _numbers(spans: str) -> list[str]:
    numbers: list[str] = []
    for first, _, last in (span.partition("-") for span in spans.split(",")):
        span = range(int(first), int(last or first) + 1)
        if not span or len(numbers) + len(span) > MAX_NODES:
            raise InputError(f"the range {first}-{last} must rise, and name at most {MAX_NODES:,} hosts")
        numbers += [str(number).zfill(len(first)) for number in span]
    return numbers


def compressed(hosts: Iterable[str]) -> str:
    """The reverse of `expand`, in the order given."""
    items = []
    split = (re.fullmatch(r"(.*?)(\d{0,9})", host, re.S) for host in hosts)
    for (stem, numbered), named in groupby(filter(None, split), lambda found: (found[1], bool(found[2]))):
        spans: list[list[str]] = []
        for number in (found[2] for found in named):
            if numbered and spans and number == str(int(spans[-1][-1]) + 1).zfill(len(spans[-1][0])):
                spans[-1][1:] = [number]
            else:
                spans.append([number])
        listed = ",".join("-".join(span) for span in spans)
        items.append(f"{stem}[{listed}]" if numbered and not listed.isdecimal() else stem + listed.strip(","))
    return ",".join(items)
