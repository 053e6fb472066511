"""`python -m tests.engine.schedules` prints a digest of the schedule of each of many random scenarios."""

from hashlib import sha256

from scheduler import compiled
from scheduler.engine import loop
from scheduler.engine.cluster import ClusterState
from scheduler.policies.assembly import assemble
from scheduler.simulation import prepare
from tests.policies.randomly import accepted


def digests():
    for seed in range(1000, 1080):
        cluster = ClusterState(prepare(**accepted(seed)), lambda over, jobs: None)
        tables = vars(loop.run(cluster, assemble(cluster))).values()
        yield sha256(repr([table.rows() for table in tables]).encode()).hexdigest()


if __name__ == "__main__":
    print("compiled" if compiled.in_use() else "plain", *digests())
