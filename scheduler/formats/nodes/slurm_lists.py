"""Slurm's short way to list GPUs and other generic resources."""

import re

from scheduler.model.site import Gpu
from scheduler.model.units import parse_whole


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
