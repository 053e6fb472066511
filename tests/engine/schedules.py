"""`python -m tests.engine.schedules` prints a digest of the schedule of each of many random scenarios."""

from hashlib import sha256

from scheduler import compiled
from scheduler.policies import assembly
from scheduler.simulation import prepare
from tests.policies.randomly import accepted


def digests():
    for seed in range(1000, 1080):
        tables = vars(assembly.schedule(prepare(**accepted(seed)), None, lambda over, jobs: None)).values()
        # Compiled code makes a float of a whole 0 before it negates it, and the two zeros are equal.
        text = repr([table.rows() for table in tables]).replace("-0.0,", "0.0,")
        yield sha256(text.encode()).hexdigest()


if __name__ == "__main__":
    print("compiled" if compiled.in_use() else "plain", *digests())
