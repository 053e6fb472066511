"""A small log whose figures can be worked out by hand. It begins on Monday 2025-03-03 at 00:00."""

HEADER = (
    "JobID|User|Account|Partition|Submit|Start|End|Elapsed|Timelimit|State|NodeList|AllocTRES|TotalCPU|MaxRSS"
)
JOBS = [
    # As in the header, with times in hours and no Elapsed.
    (1, "climate", "physics", "cpu", 0, 0, 4, 4, "TIMEOUT", "c[1-2]", "cpu=8,node=2,mem=2G", "16:00:00", ""),
    (
        2,
        "genomics",
        "biology",
        "cpu",
        0,
        4,
        5,
        10,
        "COMPLETED",
        "c1",
        "cpu=2,node=1,mem=4G",
        "02:00:00",
        "1G",
    ),
    (3, "genomics", "biology", "cpu", 2, 4, 5, 10, "FAILED", "c1", "cpu=2,node=1,mem=4G", "", ""),
    (4, "climate", "physics", "gpu", 1, 1, 3, 4, "COMPLETED", "g1", "cpu=2,node=1,gres/gpu=1", "", ""),
    (5, "optics", "biology", "cpu", 1, None, 2, 1, "CANCELLED by 7", "None assigned", "", "", ""),
    (6, "robotics", "chemistry", "cpu", 3, None, None, 1, "PENDING", "None assigned", "", "", ""),
    (7, "genomics", "biology", "cpu", 4, 4, 4, 1, "FAILED", "c2", "cpu=1,node=1,mem=1G", "", ""),
]
CONF = """NodeName=c[1-2] CPUs=4 RealMemory=16000
NodeName=g1 CPUs=4 RealMemory=16000 Gres=gpu:a100:2
PartitionName=cpu Nodes=c[1-2]
PartitionName=gpu Nodes=g1
"""


def _row(job, user, account, partition, submit, start, end, limit, *rest):
    times = ["Unknown" if hour is None else f"2025-03-03T{hour:02}:00:00" for hour in (submit, start, end)]
    elapsed = f"{0 if start is None else end - start:02}:00:00"
    return "|".join(
        [str(job), user, account, partition, *times, elapsed, f"{limit:02}:00:00", *rest, "cpu=1"]
    )


LOG = "\n".join([f"{HEADER}|ReqTRES", *(_row(*job) for job in JOBS)]) + "\n"
# The node's two GPUs, every ten minutes while job 4 has one of them.
TELEMETRY = "timestamp,hostname,index,utilization.gpu [%]\n" + "".join(
    f"2025/03/03 {hour:02}:{minute}0:00.000,g1,{gpu},{busy * gpu}\n"
    for hour, busy in ((1, 20), (2, 60))
    for minute in range(6)
    for gpu in (0, 1)
)
