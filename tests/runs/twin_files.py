"""A small Slurm cluster on which two users could have two GPUs each, and the archive that describes it."""

import io
import tarfile

from tests.formats.clusters import account, sacct

CONF = """ClusterName=lab
AccountingStorageEnforce=limits
PriorityWeightFairshare=1000
PriorityWeightAge=100
TopologyPlugin=topology/tree
NodeName=g[1-4] CPUs=16 RealMemory=64000 Gres=gpu:4
NodeName=c1 CPUs=4 RealMemory=64000
PartitionName=gpu Nodes=g[1-4]
PartitionName=batch Nodes=c1 Default=YES AllowAccounts=genetics,seismology
"""
ACCOUNTS = """Cluster - 'lab'
Parent - 'root'
Account - 'genetics':Fairshare=3
Account - 'seismology':Fairshare=1
Account - 'dormant':Fairshare=1:GrpWall=60
Parent - 'genetics'
User - 'folding'
Parent - 'seismology'
User - 'tremors'
Parent - 'dormant'
User - 'sleeper'
"""
NAMES = ("genetics", "seismology", "dormant", "folding", "tremors", "sleeper")
QOS = "Name|Priority|MaxTRESPU\nnormal|0|{}\n"
# Each user submits ten jobs of an hour and one GPU at once, and they start two by two: a mean wait of 2 h.
LOG = sacct(
    *(
        account(10 * at + n, 0, n // 2 * 3600, 3600, User=user, Account=own, QOS="normal", Partition="gpu")
        | {"AllocTRES": "cpu=2,mem=8G,node=1,gres/gpu=1"}
        for at, (user, own) in enumerate([("folding", "genetics"), ("tremors", "seismology")], 1)
        for n in range(10)
    )
)


def archive(limit="gres/gpu=2"):
    files = {"jobs.txt": LOG, "slurm.conf": CONF, "accounts.cfg": ACCOUNTS, "qos.txt": QOS.format(limit)}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"twin/{name}")
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()
