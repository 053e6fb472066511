"""One small cluster, in the layouts of slurm.conf, scontrol, sacctmgr and sshare."""

NODES = "ClusterName=wren\nNodeName=w[1-2] CPUs=8 RealMemory=16000 Features=ib,old Weight=5\n"
CONF = f"""{NODES}AccountingStorageEnforce=limits
SchedulerParameters=bf_window=600,bf_continue,defer
PriorityWeightTRES=CPU=10,GRES/gpu=40
PriorityMaxAge=2-0
PreemptType=preempt/qos
PreemptMode=REQUEUE
DefMemPerCPU=1000
Epilog=/etc/slurm/clean
PartitionName=DEFAULT MaxTime=90
PartitionName=day Nodes=w[1-2] Default=YES Priority=3 DefMemPerGPU=8000 TRESBillingWeights="CPU=1,Mem=0.5G"
PartitionName=night Nodes=w2 MaxTime=INFINITE Shared=EXCLUSIVE PreemptMode=OFF DenyQos=spare
"""
SHOWN_CONFIG = """Configuration data as of 2025-04-08T10:00:00
AccountingStorageEnforce = limits
BurstBufferType         = (null)
ClusterName             = wren
CompleteWait            = 0 sec
DefMemPerCPU            = 1000
DependencyParameters    = kill_invalid_depend
Epilog[0]               = /etc/slurm/clean
KillWait                = 30 sec
MaxMemPerNode           = UNLIMITED
MCSPlugin               = mcs/none
OverTimeLimit           = 0 min
PowerPlugin             =
PreemptMode             = REQUEUE
PreemptType             = preempt/qos
PriorityCalcPeriod      = 00:05:00
PriorityFlags           =
PriorityMaxAge          = 2-00:00:00
PriorityWeightTRES      = CPU=10,GRES/gpu=40
SchedulerParameters     = bf_window=600,bf_continue,defer
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = 24.11.3
SuspendTime             = INFINITE
TopologyPlugin          = topology/default

Slurmctld(primary) at head is UP
"""
SHOWN_NODES = "".join(
    f"NodeName={name} Arch=x86_64 CoresPerSocket=1\n   CPUAlloc=0 CPUTot=8\n   AvailableFeatures=ib,old\n"
    f"   RealMemory=16000 Sockets=8\n   State=IDLE Weight=5\n   Partitions={partitions}\n\n"
    for name, partitions in (("w1", "day"), ("w2", "day,night"))
)
SHOWN_PARTITIONS = """PartitionName=day
   AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL Default=YES QoS=N/A
   DefaultTime=NONE ExclusiveUser=NO GraceTime=0 MaxNodes=UNLIMITED MaxTime=01:30:00 MinNodes=0 LLN=NO
   Nodes=w[1-2]
   PriorityJobFactor=3 PriorityTier=3 OverSubscribe=NO OverTimeLimit=NONE PreemptMode=REQUEUE
   State=UP TotalCPUs=16 TotalNodes=2 SelectTypeParameters=NONE
   JobDefaults=DefMemPerGPU=8000
   TRESBillingWeights=CPU=1,Mem=0.5G

PartitionName=night
   AllowGroups=ALL AllowAccounts=ALL DenyQos=spare Default=NO QoS=N/A
   DefaultTime=NONE MaxTime=UNLIMITED MinNodes=0
   Nodes=w2
   PriorityJobFactor=1 PriorityTier=1 OverSubscribe=EXCLUSIVE PreemptMode=OFF
   State=UP TotalCPUs=8 TotalNodes=1
   JobDefaults=(null)
   DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED
"""
DUMP = """# Parent - 'example'
Cluster - 'wren':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'earth':Description='earth: o'hara's lab':Fairshare=7:GrpTRES=cpu=12,gres/gpu:l40=2:QOS='+spare'
Parent - 'earth'
Account - 'rocks':Fairshare=2147483647:MaxWallDurationPerJob=90
User - 'ann':DefaultAccount='rocks':Fairshare=2
Parent - 'rocks'
User - 'ann':Partition='night':DefaultAccount='rocks':Fairshare=3:MaxJobs=1
User - 'ann':DefaultAccount='rocks':Fairshare=4
"""
ASSOC = """Cluster|Account|User|Partition|Share|GrpTRES|MaxJobs|MaxWall|QOS|Def QOS
wren|root|||1||||normal|
wren| earth|||7|cpu=12,gres/gpu:l40=2|||normal,spare|
wren|  earth|ann||2|||||
wren|  rocks|||parent|||01:30:00||
wren|   rocks|ann|night|3||1|||
wren|   rocks|ann||4|||||
"""
SSHARE = """Account|User|Partition|RawShares|NormShares|RawUsage|FairShare
root||||0.000000|700|
 earth|||7|1.000000|700|
  earth|ann||2|0.222222|100|0.666667
  rocks|||parent|1.000000|600|
   rocks|ann||4|0.444444|200|1.000000
   rocks|ann|night|3|0.333333|400|0.333333
"""
QOS = """Name|Priority|GraceTime|Preempt|PreemptMode|Flags|UsageFactor|MaxTRESPU|MaxSubmitPU
normal|10|00:00:00|idle,spare|cluster|DenyOnLimit|1.000000|cpu=8,gres/gpu:l40=1|
spare|0|00:02:00||cancel||0.500000||50
"""
EVENTS = """Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User
wren||2025-04-01T00:00:00|Unknown||Cluster Registered TRES|
wren|w1|2025-04-01T00:00:00|2025-04-01T00:00:00|UNK|cold-start|root(0)
wren|w1|2025-04-01T01:00:00|2025-04-01T02:00:00|DRAIN|fan|root(0)
wren|w1|2025-04-01T03:00:00|2025-04-01T04:00:00|POWERED_DOWN|idle|root(0)
wren|w2|2025-04-01T05:00:00|Unknown|DOWN*|Not responding|slurm(7)
"""
RESERVATIONS = """ReservationName=class StartTime=2025-04-01T08:00:00 EndTime=2025-04-01T10:00:00
   Nodes=w[1-2] NodeCnt=2 CoreCnt=16 Features=(null) Flags=WEEKLY,SPEC_NODES
   TRES=cpu=16
   Users=(null) Groups=(null) Accounts=rocks Licenses=(null) State=INACTIVE
   MaxStartDelay=(null)

ReservationName=few StartTime=2025-04-02T08:00:00 EndTime=2025-04-02T10:00:00
   Nodes=w2 NodeCnt=1 CoreCnt=2 Flags=
     NodeName=w2 CoreIDs=0-1
   TRES=cpu=2
   Users=ann Accounts=(null)
"""
PAST_RESERVATIONS = """Name|TimeStart|TimeEnd|NodeName|TRES|Flags
class|2025-03-25T08:00:00|2025-03-25T10:00:00|w[1-2]|cpu=16|WEEKLY
class|2025-04-01T08:00:00|2025-04-01T10:00:00|w[1-2]|cpu=16|WEEKLY
"""
TABLES = {"assoc": ASSOC, "sshare": SSHARE, "qos": QOS, "events": EVENTS, "past": PAST_RESERVATIONS}
FILES = {
    f"Slurm's {name}": {"a": text, "nodes": NODES}
    for name, text in (TABLES | {"dump": DUMP, "reservations": RESERVATIONS}).items()
}
FILES["Slurm's settings"] = {"a": CONF}
