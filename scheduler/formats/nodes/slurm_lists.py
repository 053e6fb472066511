"""Slurm's short ways to list hosts and GPUs."""

import re
from functools import lru_cache

from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_NODES
from scheduler.model.site import Gpu
from scheduler.model.units import parse_whole, quoted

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


def resources_in(gres: str) -> list[list[str]]:
    """The parts of each resource in `gpu:a100:4(S:0-1),mps:400`."""
    return [item.split(":") for item in re.sub(r"\([^()]*\)", "", gres).split(",") if item]


def gpus_in(gres: str) -> tuple[Gpu, ...]:
    gpus = []
    for name, *parts in resources_in(gres):
        if name.lower() == "gpu":
            count = parse_whole(parts.pop(), "Gres") if parts and parts[-1].isdecimal() else 1
            if count:
                gpus.append(Gpu(count, next((part for part in parts if part != "no_consume"), "")))
    return tuple(gpus)
