"""A small cluster in several of Slurm's files."""

import io
import tarfile

CONF = """ClusterName=lab
PriorityWeightAge=1000
AccountingStorageEnforce=limits
NodeName=n[1-2] CPUs=8 RealMemory=16384 Feature=intel,rack1 Weight=10
NodeName=n[3-4] CPUs=8 RealMemory=16384 Feature=intel,rack2 Weight=20
NodeName=g1 CPUs=16 RealMemory=65536 Gres=gpu:4 Feature=amd Weight=100
PartitionName=batch Nodes=n[1-4] Default=YES MaxTime=12:00:00 PriorityJobFactor=10
PartitionName=all Nodes=ALL PriorityTier=2 QOS=high
"""
FILES = {
    "qos.txt": "Name|Priority|MaxJobsPU\nnormal|0|\nhigh|100|4\n",
    "accounts.cfg": """Cluster - 'lab':Fairshare=1
Parent - 'root'
Account - 'physics':Fairshare=60
Account - 'arts':Fairshare=40
Parent - 'physics'
User - 'ann':Fairshare=1
Parent - 'arts'
User - 'ann':Fairshare=1
User - 'bob':Fairshare=2
User - 'cy':Fairshare=2
""",
    "reservations.txt": "ReservationName=course StartTime=2026-03-02T09:00:00 EndTime=2026-03-02T11:00:00\n"
    "   Nodes=n[1-2] Users=bob\n",
    "events.txt": "NodeName|TimeStart|TimeEnd|State\nn1|2026-03-01T00:00:00|2026-03-01T06:00:00|DOWN\n",
    "slurm.conf": CONF,
}
HELD = "2 settings, 2 partitions, 2 QOS, 2 accounts, 3 users, 1 reservation and 1 downtime"


def archive(files=FILES):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"twin/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()
