"""What it costs to know why jobs waited."""

import time
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks.bench import Bench
from scheduler import load, simulate
from scheduler.analysis import waiting
from scheduler.policies.reasons import Reasons


def _silent(reasons: Reasons, job: Any, *told: Any) -> str:
    job.cause = "cores"
    return "cores"


def explanations(bench: Bench) -> None:
    workload = load(bench.log).workload
    assert workload

    def cpu_s() -> float:
        start = time.process_time()
        simulate(workload)
        return time.process_time() - start

    def added_s() -> float:
        with patch.multiple(Reasons, tell=_silent, find=_silent):
            without = cpu_s()
        return cpu_s() - without

    share = median(added_s() for _ in range(2 * bench.repeat + 1)) / bench.yardstick.cpu_s
    bench.report("recording the causes, as a share of the whole command", 100 * share, "%", 25)
    result = simulate(workload)
    longest = result.jobs["wait_s"].arg_max() or 0
    seconds = bench.seconds(lambda: (waiting.totals(result), waiting.explain(result, longest)))
    bench.report("the totals, and the longest wait explained", seconds, "s", 1)
