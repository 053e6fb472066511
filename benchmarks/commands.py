"""Whole commands: read, simulate, audit, energy and write."""

import json
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Bench


def log(bench: Bench) -> None:
    easy = bench.yardstick
    bench.report(f"{bench.log.name}, easy", easy.cpu_s, "CPU s", 3)
    bench.report("the same without the compiled engine", bench.plain.cpu_s, "CPU s")
    bench.relative("conservative", bench.simulate(bench.log, "--policy", "conservative"), 2)
    summary = json.loads((bench.folder / "out" / "summary.json").read_text())
    heavy = bench.simulate(
        bench.log, "--policy", "conservative", "--set", f"load={0.9 / summary['utilization']}"
    )
    bench.relative("conservative at 90% load", heavy, 8)
    wide = bench.given["wide_log"] or inputs.log(bench.folder / "wide.swf", 30_000, 93_312, 16_384)
    bench.relative(f"{wide.name}, easy", bench.simulate(wide), 3)
    if python := bench.given["accasim"]:
        plain = inputs.for_accasim(bench.folder / "plain.swf", bench.log)
        peer = bench.cost(
            python, Path(__file__).with_name("accasim_easy.py"), plain, summary["cores"], repeat=1
        )
        bench.report("AccaSim 1.1.3, EASY", peer.cpu_s, "CPU s")
        bench.report("that, over our easy", peer.cpu_s / easy.cpu_s, "times", least=20)


def leases(bench: Bench) -> None:
    source = bench.given["leases"] or inputs.leases(bench.folder / "leases.lwf", 1000)
    few = bench.simulate(source, "--policy", "haizea")
    bench.relative(f"{source.name}, haizea", few, 1)
    many = bench.simulate(inputs.repeated(bench.folder / "many.lwf", source, 10_000), "--policy", "haizea")
    bench.relative("repeated to 10,000 leases, against that", many, 15, few)


def dcworms(bench: Bench) -> None:
    workload, site = bench.given["dcworms"] or inputs.dcworms(bench.folder)
    bench.relative(f"{workload.name} on {site.name}", bench.simulate(workload, "--site", site), 1)


def gpus(bench: Bench) -> None:
    cost = bench.simulate(inputs.gpu_cluster(bench.folder / "gpus.json"), repeat=1)
    bench.relative("30,000 jobs on 1,000 GPUs, easy", cost, 10)


def million(bench: Bench) -> None:
    small, large = (
        bench.simulate(inputs.log(bench.folder / "long.swf", jobs, 100)) for jobs in (100_000, 1_000_000)
    )
    bench.report("100,000 jobs, easy", small.cpu_s, "CPU s")
    bench.relative("1,000,000 jobs, against that", large, 12, small)
    bench.report("1,000,000 jobs, peak memory", large.peak_mb * 2**20 / 1e9, "GB", 1.5)
