import pytest

from scheduler.model.site import Node, Processor, Site
from scheduler.model.workload import Job, Tasks, Workload
from scheduler.simulation import simulate


@pytest.fixture(scope="session")
def small():
    """On two nodes of four cores: a and b share node 0 from 0 s, and c waits for all eight until 100 s."""
    jobs = (
        Job("a", 0, (Tasks(1),), run_s=100, limit_s=160, user="<b>ops</b>"),
        Job("b", 0, (Tasks(3),), run_s=50, user="genomics"),
        Job("c", 10, (Tasks(8),), run_s=100, user="genomics"),
        Job("huge", 20, (Tasks(9),), run_s=1),
    )
    site = Site((Node("n", 2, (Processor(cores=4),), curve_w=(100, 300)),))
    return simulate(Workload(jobs), site, policy="fcfs")


@pytest.fixture(scope="session")
def crowded():
    """Job n runs on node n % 4 for the ten seconds from 10 * (n // 4)."""
    jobs = tuple(Job(f"j{n}", 10 * (n // 4), (Tasks(),), run_s=10) for n in range(4000))
    return simulate(Workload(jobs), Site.of_nodes(4), policy="fcfs")
