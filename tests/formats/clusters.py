"""What a small cluster of our own making prints: two CPU nodes, and two nodes with two GPUs each."""

from datetime import UTC, datetime

ZERO = datetime(2025, 3, 17, tzinfo=UTC).timestamp()
CARD = "gpu[{}]=gpu_id=0:0{}:0.0;gpu_product_name=NVIDIA A100-SXM4-80GB;gpu_memory_total=81920 MB"
GPU_STATUS = f"{CARD.format(1, 2)},{CARD.format(0, 1)},driver_ver=550.54"
NODES = {
    "c1": {"state": "free", "np": 16, "properties": "batch", "status": "ncpus=16,physmem=67108864kb"},
    "c2": {"state": "down,offline", "np": 16, "properties": "batch"},
    **{
        name: {"state": "job-exclusive", "np": 32, "properties": "gpu,ib", "status": "physmem=268435456kb"}
        | {"gpus": 2, "gpu_status": GPU_STATUS}
        for name in ("g1", "g2")
    },
}
PBSNODES = "".join(
    f"{name}\n" + "".join(f"     {key} = {value}\n" for key, value in given.items()) + "\n"
    for name, given in NODES.items()
)
PBSNODES_XML = "<Data>{}</Data>".format(
    "".join(
        f"<Node><name>{name}</name>" + "".join(f"<{k}>{v}</{k}>" for k, v in given.items()) + "</Node>"
        for name, given in NODES.items()
    )
)
SCONTROL = "".join(
    f"NodeName={name} Arch=x86_64 CoresPerSocket={cpus // 2}\n   CPUAlloc=0 CPUTot={cpus} CPULoad=0.01\n"
    f"   Gres={gres}\n   OS=Linux 5.14.0 #1 SMP\n   RealMemory={memory} AllocMem=0 Sockets=2 Boards=1\n"
    f"   State={state} ThreadsPerCore=1\n   Partitions={partitions} \n   CfgTRES=cpu={cpus},mem=1M\n\n"
    for name, cpus, gres, memory, state, partitions in [
        ("c1", 16, "(null)", 65536, "IDLE", "batch"),
        ("c2", 16, "(null)", 65536, "DOWN+DRAIN", "batch"),
        ("g1", 32, "gpu:a100:2(S:0-1)", 262144, "MIXED", "gpu,ib"),
        ("g2", 32, "gpu:a100:2(S:0,1)", 262144, "IDLE+POWERED_DOWN", "gpu,ib"),
    ]
)
SLURM_CONF = """ClusterName=lab
SlurmctldHost=head
NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=65536
NodeName=c1
nodename=c2 state=DOWN  # CPUs=99
#NodeName=old[1-9] CPUs=4
NodeName=g[1-2] ThreadsPerCore=2 RealMemory=262144 \\
    Gres=gpu:a100:2 Feature=fast
NodeSet=linked Feature=fast
PartitionName=batch Nodes=c[1-2] Default=YES
PartitionName=gpu Nodes=g1,g2 MaxTime=INFINITE
PartitionName=ib Nodes=linked
"""


def at(seconds):
    return datetime.fromtimestamp(ZERO + seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S")


def account(id, submit=0, start=0, run=600, **cells):
    row = {"JobID": id, "JobName": "fold", "User": "genomics", "Partition": "batch", "Submit": at(submit)}
    row |= {"Start": at(start), "End": at(start + run), "ElapsedRaw": run, "Timelimit": "01:00:00"}
    return row | {"State": "COMPLETED", "AllocTRES": "billing=4,cpu=4,mem=8G,node=1"} | cells


def sacct(*rows, without=()):
    headings = [name for name in dict.fromkeys(name for row in rows for name in row) if name not in without]
    lines = [headings, *([str(row.get(name, "")) for name in headings] for row in rows)]
    return "".join("|".join(line) + "\n" for line in lines)


TWO_GPUS = {
    "Partition": "gpu",
    "User": "vision",
    "AllocTRES": "cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=64G,node=1",
}
# The third job finds all four GPUs held until second 600; the log has it start at 900.
SACCT = sacct(
    account(1, **TWO_GPUS),
    account("1.batch"),
    account(2, run=1200, **TWO_GPUS),
    account(3, start=900, **TWO_GPUS),
    account(4, submit=60, start=60),
)


def record(id, asked="nodes=1:ppn=4", queued=0, start=10, end=610, kind="E", more=""):
    resources = " ".join(f"Resource_List.{pair}" for pair in asked.split())
    times = f"qtime={ZERO + queued:.0f} start={ZERO + start:.0f} end={ZERO + end:.0f}"
    return f"03/17/2025 00:10:10;{kind};{id}.head.lab;user=climate queue=batch {times} {resources} {more}\n"


BATSIM = """{
  "nb_res": 4,
  "jobs": [
    {"id": 1, "subtime": 0, "res": 2, "walltime": 100, "profile": "ten"},
    {"id": "b", "subtime": 2.5, "res": 4, "walltime": -1, "profile": "loop"},
    {"id": 3, "subtime": 3, "res": 1, "profile": "flops"}
  ],
  "profiles": {
    "ten": {"type": "delay", "delay": 10},
    "loop": {"type": "composed", "repeat": 3, "seq": ["ten", "ten"]},
    "flops": {"type": "parallel_homogeneous", "cpu": 1e9, "com": 0}
  }
}"""
PODS = """pod,cpu_milli,memory_gib,num_gpu,gpu_milli,gpu_spec,creation_time,scheduled_time,deletion_time
a,1500,2,1,250,T4|A10,10,70,670
b,8000,16,2,1000,,20,20,50
c,1000,1,0,0,,30,,90
"""
MACHINES = "host,vCPUs,RAM (GB),GPUs,model\nm1,32,128,2,T4\nm2,16,64,0,\n"
