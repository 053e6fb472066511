"""Telemetry of our own making."""

import math
import random
from datetime import datetime, timedelta

from scheduler import formats

HEADER = "timestamp, index, name, utilization.gpu [%], power.draw [W], temperature.gpu, memory.total [MiB]\n"


def synthetic(seconds=1200, idle=60, peak=320, base=28, slope=0.15, lag=40, loads=(0, 100, 40, 0, 70, 100)):
    """An nvidia-smi log with noise on the power and whole degrees, whose load changes every 50 s."""
    dice, rows, celsius = random.Random(1), [HEADER], base + slope * idle
    for second in range(seconds):
        load = loads[second // 50 % len(loads)]
        watts = idle + (peak - idle) * load / 100
        time = datetime(2025, 3, 1, 12) + timedelta(seconds=second)
        noisy = watts + dice.gauss(0, 4)
        rows.append(
            f"{time:%Y/%m/%d %H:%M:%S}.000, 0, Trial X1, {load} %, {noisy:.2f} W, {celsius:.0f}, 24576 MiB\n"
        )
        celsius += (base + slope * watts - celsius) * (1 - math.exp(-1 / lag))
    return "".join(rows)


def read_all(*texts):
    sources = [
        formats.Source(f"log{n}.txt", t.encode() if isinstance(t, str) else t) for n, t in enumerate(texts)
    ]
    return formats.read(sources)


def read(text):
    [imported] = read_all(text)
    return imported
