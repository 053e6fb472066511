"""Where a log's jobs ran on a site, as the tables of a schedule."""

from typing import NamedTuple

import numpy as np
import polars as pl

from scheduler.energy.ranges import Floats, Ints, floats, ints, locate, members, starts, sums
from scheduler.history.stacking import Stacked, stacked
from scheduler.model.hostlists import expand
from scheduler.model.inventory import Inventory
from scheduler.model.schedule import HOLDS, UNITS


class Hosts(NamedTuple):
    """A row for each node of each run whose hosts are all on the site."""

    run: Ints
    node: Ints


class Placed(NamedTuple):
    holds: pl.DataFrame
    units: pl.DataFrame
    named: bool  # Whether the nodes are those that the log names.
    notes: list[str]


def hosts_of(runs: pl.DataFrame, site: Inventory) -> Hosts:
    numbers = {name.casefold(): node for node, name in enumerate(site.names)}
    lists = runs["hosts"].drop_nulls().unique()
    found = [[numbers.get(name.casefold(), -1) for name in expand(text)] for text in lists]
    found = [nodes if -1 not in nodes else [] for nodes in found] + [[]]
    widths = np.array(list(map(len, found)), dtype=np.int64)
    known = pl.DataFrame({"hosts": lists}).with_row_index()
    own = ints(runs.select("hosts").join(known, "hosts", "left", maintain_order="left")["index"])
    run, at = members(starts(widths)[own], np.cumsum(widths)[own])
    return Hosts(run, np.array([node for nodes in found for node in nodes], dtype=np.int64)[at])


def placed(runs: pl.DataFrame, hosts: Hosts, site: Inventory) -> Placed:
    """`runs` has a row for each segment."""
    lasting = floats(runs["run_s"]) > 0
    on_hosts = np.bincount(hosts.run, minlength=len(runs)) > 0
    named = 2 * on_hosts[lasting].sum() > lasting.sum()
    counts = np.repeat([span.node.gpu_count for span in site.spans], [span.node.count for span in site.spans])
    gpu_edges = np.append(0, np.cumsum(counts))
    found, fractions = [], []
    for name, edges in (("cores", site.core_edges), ("gpus", gpu_edges)):
        amounts = floats(runs[name]) * lasting
        each = (
            _on_hosts(runs, hosts, amounts, name, edges) if named else _in_a_pool(runs, amounts, edges, site)
        )
        found.append(each)
        # A fraction holds a whole one, and is drawn as its part of that.
        fractions.append((amounts / np.maximum(1, np.ceil(amounts)))[each.row])
    cores, gpus = found
    holds = {
        "segment": cores.row,
        "first_node": locate(site.core_edges, cores.first),
        "end_node": locate(site.core_edges, cores.end - 1) + 1,
        "first_core": cores.first,
        "end_core": cores.first + (cores.end - cores.first) * fractions[0],
    }
    piece, gpu = members(gpus.first, gpus.end)
    node = locate(gpu_edges, gpu)
    units = {"segment": gpus.row[piece], "node": node, "unit": gpu - gpu_edges[node]}
    table = pl.DataFrame(units | {"amount": fractions[1][piece]}).with_columns(resource=pl.lit("gpu"))
    notes = [] if named else ["The log names no nodes of this site, so the schedule only stacks its jobs."]
    if named and (elsewhere := int((lasting & ~on_hosts).sum())):
        notes.append(
            f"Jobs that ran on nodes that the site lacks ({elsewhere:,}) are in no node's row, and in no "
            "partition's utilisation."
        )
    if cores.crowded:
        notes.append(
            f"Jobs overlap others in the schedule ({cores.crowded:,} times), as the log has more running "
            "than the site has cores, or does not say how a job's cores were divided."
        )
    return Placed(
        pl.DataFrame(holds).cast(HOLDS).sort("segment", maintain_order=True),
        table.select(UNITS.names()).cast(UNITS).sort("segment", maintain_order=True),
        bool(named),
        notes,
    )


def _times(runs: pl.DataFrame, rows: Ints) -> tuple[Floats, Floats]:
    start = floats(runs["start_s"])[rows]
    return start, start + floats(runs["run_s"])[rows]


def _on_hosts(runs: pl.DataFrame, hosts: Hosts, amounts: Floats, name: str, edges: Ints) -> Stacked:
    sizes = np.diff(edges)
    kept = np.flatnonzero(amounts[hosts.run] > 0)
    run, node = hosts.run[kept], hosts.node[kept]
    # Unless the log says, a job is divided as its nodes' sizes are.
    size, totals = sizes[node], sums(run, sizes[node], len(runs))
    upto = np.cumsum(size) - (np.cumsum(totals) - totals)[run]
    rate = np.ceil(amounts)[run] / np.maximum(1, totals[run])
    need = (np.ceil(upto * rate - 1e-9) - np.ceil((upto - size) * rate - 1e-9)).astype(np.int64)
    if runs[f"host_{name}"].count():
        listed = runs[f"host_{name}"].cast(pl.String).str.split(",").gather(run)
        at = pl.Series(np.arange(len(run)) - np.searchsorted(run, run))
        given = ints(listed.list.get(at, null_on_oob=True).cast(pl.Int64, strict=False))
        need = np.where(given >= 0, given, need)
    rows = np.flatnonzero((need > 0) & (size > 0))
    run, node, size = run[rows], node[rows], size[rows]
    masks = {each: (1 << each) - 1 for each in np.unique(size).tolist()}
    rooms = list(map(masks.__getitem__, size.tolist()))
    row, first, end, crowded = stacked(node, *_times(runs, run), np.minimum(need[rows], size), rooms)
    return Stacked(run[row], edges[node[row]] + first, edges[node[row]] + end, crowded)


def _in_a_pool(runs: pl.DataFrame, amounts: Floats, edges: Ints, site: Inventory) -> Stacked:
    run = np.flatnonzero(amounts > 0)
    queues = runs["queue"].gather(run)
    masks = {
        queue: sum(
            (1 << int(edges[end])) - (1 << int(edges[first]))
            for first, end in site.serving(queue) or [(0, site.nodes)]
        )
        for queue in queues.unique()
    }
    need = np.minimum(np.ceil(amounts[run]), edges[-1] + 1).astype(np.int64)
    rooms = list(map(masks.__getitem__, queues.to_list()))
    row, first, end, crowded = stacked(np.zeros_like(run), *_times(runs, run), need, rooms)
    return Stacked(run[row], first, end, crowded)
