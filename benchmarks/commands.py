"""Whole commands: read, simulate, audit, energy and write."""

import json
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import RACKCAST, Bench
from scheduler.analysis.findings import findings
from scheduler.history import result as recorded
from scheduler.inputs import load


def log(bench: Bench) -> None:
    name = bench.log.name
    easy = bench.beside_baseline(
        f"{name}, easy", bench.log, "--policy", "easy", most=0.7, repeat=3 * bench.repeat
    )
    bench.report("the same without the compiled engine", bench.plain.cpu_s, "CPU s")
    bench.beside_baseline("four jobs", inputs.log(bench.folder / "four.swf", 4, 4))
    bench.beside_baseline("conservative", bench.log, "--policy", "conservative")
    summary = json.loads((bench.folder / "out" / "summary.json").read_text())
    load = f"load={0.9 / summary['utilization']}"
    bench.beside_baseline("conservative at 90% load", bench.log, "--policy", "conservative", "--set", load)
    wide = bench.given["wide_log"] or inputs.log(bench.folder / "wide.swf", 30_000, 93_312, 16_384)
    bench.beside_baseline(f"{wide.name}, easy", wide)
    if python := bench.given["accasim"]:
        plain = inputs.for_accasim(bench.folder / "plain.swf", bench.log)
        peer = bench.cost(
            python, Path(__file__).with_name("accasim_easy.py"), plain, summary["cores"], repeat=1
        )
        bench.report("AccaSim 1.1.3, EASY", peer.cpu_s, "CPU s")
        bench.report("that, over our easy", peer.cpu_s / easy.cpu_s, "times", least=20)


def leases(bench: Bench) -> None:
    source = bench.given["leases"] or inputs.leases(bench.folder / "leases.lwf", 1000)
    bench.beside_baseline(f"{source.name}, haizea", source, "--policy", "haizea")
    many = inputs.repeated(bench.folder / "many.lwf", source, 10_000)
    bench.beside_baseline("repeated to 10,000 leases", many, "--policy", "haizea")


def dcworms(bench: Bench) -> None:
    workload, site = bench.given["dcworms"] or inputs.dcworms(bench.folder)
    bench.beside_baseline(f"{workload.name} on {site.name}", workload, "--site", site)


def gpus(bench: Bench) -> None:
    bench.beside_baseline("30,000 jobs on 1,000 GPUs, easy", inputs.gpu_cluster(bench.folder / "gpus.json"))


def million(bench: Bench) -> None:
    log = inputs.log(bench.folder / "long.swf", 1_000_000, 100)
    cost = bench.beside_baseline("1,000,000 jobs, easy", log, repeat=1)
    bench.report("1,000,000 jobs, peak memory", cost.peak_mb * 2**20 / 1e9, "GB", 1.5)


def sacct(bench: Bench) -> None:
    inputs.slurm_site(bench.folder, 1_000_000)
    _reading(bench, bench.folder / "jobs.txt", "8 columns")
    _reading(bench, inputs.sacct_log(bench.folder / "sacct.txt", 1_000_000), "20 columns")


def history(bench: Bench) -> None:
    """In this process, since the difference of two commands' times would be mostly noise."""
    given = load(inputs.sacct_log(bench.folder / "sacct.txt", 1_000_000))
    seconds = bench.seconds(lambda: findings(recorded.history(given.logs, given.site)))
    bench.report("History and its findings, once 1,000,000 rows of sacct are read", seconds, "s", 2)


def _reading(bench: Bench, log: Path, columns: str) -> None:
    old, new = (
        bench.cost(command, "inspect", log, repeat=1) for command in (bench.given["baseline"], RACKCAST)
    )
    what = f"reading 1,000,000 rows of sacct, {columns}, {log.stat().st_size / 1e6:.0f} MB"
    bench.report(f"{what}, against {old.cpu_s:.1f} s in 1.0.0", new.cpu_s, "CPU s", 10)
    gigabytes = 2**20 / 1e9
    bench.report(
        f"its peak memory, against {old.peak_mb * gigabytes:.2f} GB", new.peak_mb * gigabytes, "GB", 1
    )
