"""A small, clean input for every reader. The file under test is "a"; any others belong with it."""

from scheduler.formats import bundle, json_format
from scheduler.model.site import Site
from scheduler.model.version import __version__
from tests.formats import clusters as c
from tests.formats import samples as s
from tests.formats import site_files, slurm_files, tables
from tests.formats.logs.systems import LOGS
from tests.formats.telemetry import files as telemetry

PERIOD = "<periodStart>2014-01-06T02:00:00Z</periodStart><periodDuration>PT2H</periodDuration>"
LEASES = s.lwf(
    s.lease(1, real="00:10:00", nodes=s.node_set(2, Memory=64, GPU=1, Disk=3)),
    s.lease(2, start='<exact time="02:00:00"/>', inside='<software><disk-image id="a" size="5"/></software>'),
    site=s.hosts(s.node_set(4, Memory=64, GPU=2)),
)
JOB = s.qcg(
    s.task("x", s.phases(("<periodDuration>PT1H</periodDuration>", 10)), cpucount="<min>2</min>", gpucount=1),
    s.task("y", "<workflow><or><parent>x</parent></or></workflow>", period=PERIOD, memory=8),
)
LOG = (
    ";StartTime: Mon Jan 06 00:00:00 UTC 2014\n;MaxProcs: 4\n;IDMapping: a\n; 1:a:x, 2:a:y\n;IDMapping: end\n"
)
NODE = s.resource(
    "Node", s.power("Default", ON=9), s.resource("Processor", s.power("CPU", [(1, 2)]), count=2)
)
OPTIONS = "resources = 2 CPU:100\nstarttime = 2006-11-25 13:00:00\nsuspend-rate = 32\ninjectionfile = t"
PODS_COLUMNS = "jobs,submit_s=creation_time,run_s=deletion_time,cores=cpu_milli:thousandths,gpus=num_gpu"
SITE = s.environment(
    s.resource("Rack", NODE, count=2), schedulers=s.scheduler("c", "FCFSBF_LocalPlugin", manages="Rack_1")
)
FILES = {
    "lwf": {"a": LEASES},
    "columns": {"a": "0 -1 600 300 4 2 1024 0 é.img 50\n9 20 60 60 1 1 512 0 a.img 50\n"},
    "conf": {"a": f"[tracefile]\ntracefile = t\n{OPTIONS}\n", "t": LEASES},
    "qcg": {"a": JOB},
    "swf": {"a": LOG + s.row(1) + s.row(2, limit=60, memory=5), "job": JOB},
    "dcworms": {"a": SITE},
    "tariff": {"a": "time,price,co2\n2025-01-12 00:00,0.25,310\n2025-01-13 06:00,0.3,80\n"},
    "daily tariff": {"a": "hour;price\n0;0,5\n24;1\n"},
    "json": {"a": json_format.dumps(s.one(JOB).model).decode()},
    "pbsnodes": {"a": c.PBSNODES},
    "slurm.conf": {"a": c.SLURM_CONF},
    "sacct": {"a": c.sacct(c.account(1, NodeList="n[1-2]", AllocTRES="cpu=3,gres/gpu=2,mem=1G,node=2"))},
    "torque": {
        "a": c.record(1, "nodes=2:ppn=2:gpus=1 walltime=1:00:00 mem=1gb", more="exec_host=a/0-1+b/0*2")
    },
    "batsim": {"a": c.BATSIM},
    "csv": {"a": 'submit_s,run_s,tasks,cores,memory_mb,gpus,more\n0,1:30:00,2,4,1G,2,"{""due_s"":9}"\n'},
    "csv of nodes": {"a": "node;count;cores;memory_mb;idle_w;peak_w\nsalle é;2;16;65536;80,5;350\n"},
    "mapped csv": {"a": c.PODS, "map": f"Rackcast columns 1\n{PODS_COLUMNS}\n"},
    "scontrol": {"a": c.SCONTROL},
    "pbsnodes -x": {"a": c.PBSNODES_XML},
    "nvidia-smi": {
        "a": "timestamp, index, power.draw [W]\n2025/03/01 12:00:00, 0, 61.50\n2025/03/01 12:00:01, 0, 290\n"
    },
    "dmon": {"a": "#Date Time gpu pwr sm\n 20250301 23:59:59 0 60 0\n 20250302 00:00:01 0 250 98\n"},
    "dcgm": {"a": '# HELP °C\nDCGM_FI_DEV_GPU_UTIL{gpu="0"} 98\nDCGM_FI_DEV_GPU_TEMP{gpu="0"} 61\n'},
}
FILES |= {name: {"a": text} for name, text in LOGS.items()} | telemetry.FILES
FILES |= site_files.FILES | slurm_files.FILES | tables.FILES
BUNDLE = bundle.pack(s.one(JOB).model, Site.of_nodes(4), None, {"policy": "fcfs"}, __version__)
ARCHIVES = {"zip": {"a": s.zipped({"job.xml": JOB})}, "bundle": {"a": BUNDLE}} | tables.ARCHIVES
# Without most of its padding, where damage does nothing.
ARCHIVES["tar"] = {"a": s.tarred({"job.xml": JOB}, "w").rstrip(b"\0") + bytes(1024)}
