"""Whatever is done to a file, the outcome is a model or an InputError that names the file."""

import random
import re

import pytest

from scheduler.formats import json_format, read
from scheduler.model.errors import InputError
from tests.formats import clusters as c
from tests.formats import samples as s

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
FILES = {
    "lwf": {"a": LEASES},
    "columns": {"a": "0 -1 600 300 4 2 1024 0 a.img 50\n9 20 60 60 1 1 512 0 a.img 50\n"},
    "conf": {"a": f"[tracefile]\ntracefile = t\n{OPTIONS}\n", "t": LEASES},
    "qcg": {"a": JOB},
    "swf": {"a": LOG + s.row(1) + s.row(2, limit=60, memory=5), "job": JOB},
    "dcworms": {
        "a": s.environment(
            s.resource("Rack", NODE, count=2), schedulers=s.scheduler("c", "P", manages="Rack_1")
        )
    },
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
    "zip": {"a": s.zipped({"job.xml": JOB})},
}
ODD = [
    "",
    "0",
    "-1",
    "0.5",
    "1e308",
    "1e-320",
    "9" * 30,
    "nan",
    "inf",
    "x",
    "\0",
    "²",
    "<",
    '"',
    "\n",
    ":",
    ",",
]


def damaged(original, chance):
    if isinstance(original, bytes):
        data = bytearray(original)
        data[chance.randrange(len(data))] = chance.randrange(256)
        return bytes(data)
    text = original
    for _ in range(chance.randint(1, 2)):
        pattern = chance.choice(
            [r"[\d.]+", r"[\d.]+", r"\w+", r"<(\w+)[^>]*>.*?</\1>", r' \w+="[^"]*"', r".+"]
        )
        if spots := list(re.finditer(pattern, text)):
            spot = chance.choice(spots)
            new = chance.choice(
                [chance.choice(ODD), chance.choice(ODD), spot[0] * 2, chance.choice(spots)[0]]
            )
            text = text[: spot.start()] + new + text[spot.end() :]
    return text


def refused(files):
    try:
        for imported in read(s.sources(files)):
            assert json_format.loads(json_format.dumps(imported.model)) == imported.model
    except InputError as error:
        return error
    return None


@pytest.mark.parametrize("format", FILES)
def test_damage_gives_a_model_or_our_error(format):
    files, chance = FILES[format], random.Random(format)
    assert refused(files) is None
    errors = [refused(files | {"a": damaged(files["a"], chance)}) for _ in range(150)]
    assert any(errors)
    assert all(error.file for error in errors if error)
