import pytest

from scheduler.formats import Source, read
from scheduler.formats.nodes.slurm_lists import gpus_in
from scheduler.model.errors import InputError
from scheduler.model.hostlists import expand
from scheduler.model.site import Gpu
from tests.formats.clusters import PBSNODES, PBSNODES_XML, SCONTROL, SLURM_CONF
from tests.formats.samples import noted, one, refusal

LISTS = {
    "pbsnodes": PBSNODES,
    "pasted without indents": "$ pbsnodes -a\n" + PBSNODES.replace("     ", "").replace("\n\n", "\r\n"),
    "two snapshots": PBSNODES * 2,
    "xml": PBSNODES_XML,
    "two snapshots of xml": f"{PBSNODES_XML}\n{PBSNODES_XML}\n",
    "scontrol": SCONTROL,
    "scontrol on one line": SCONTROL.replace("\n   ", " "),
    "slurm.conf": SLURM_CONF,
}


def site_import(text):
    return read([Source("nodes", text.encode())])[0]


@pytest.mark.parametrize("form", LISTS)
def test_every_form_gives_the_same_cluster_and_names_the_node_that_is_down(form):
    imported = site_import(LISTS[form])
    assert [(n.name, n.cores, n.memory_mb, n.gpu_count, n.partitions) for n in imported.model.children] == [
        ("c1", 16, 65536, 0, ("batch",)),
        ("c2", 16, 65536, 0, ("batch",)),
        ("g1", 32, 262144, 2, ("gpu", "ib")),
        ("g2", 32, 262144, 2, ("gpu", "ib")),
    ]
    assert noted(imported, "drained (c2) are simulated as working")


def test_gpu_status_gives_model_and_memory():
    assert site_import(PBSNODES).model.children[2].gpus == (Gpu(2, "NVIDIA A100-SXM4-80GB", 81920),)


def test_pbs_professional_names_its_resources_otherwise():
    pairs = {"ncpus": 8, "mem": "2gb", "ngpus": 1, "Qlist": "a,b"}
    [node] = one(
        "n1\n" + "".join(f"  resources_available.{k} = {v}\n" for k, v in pairs.items())
    ).model.children
    assert (node.cores, node.memory_mb, node.gpu_count, node.partitions) == (8, 2048, 1, ("a", "b"))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (PBSNODES + "g3\n  state = free\n", 28, "cut short"),
        ("n1\n np = 4\n np = 8\n", 3, "name missing"),
        (SCONTROL + "NodeName=g3 Arch=x86_64 CoresPerSocket=16\n", 37, "cut short"),
        ("NodeName=a CPUs=many\n", 1, "not a number"),
        ("\nNodeName=a[1-999999999]\n", 2, "at most 1,000,000"),
        ('NodeName="a CPUs=4"\n', 1, "not a list of hosts"),
    ],
    ids=range(6),
)
def test_a_bad_node_is_refused_at_its_line(text, line, cause):
    error = refusal(text)
    assert (error.line, cause in error.cause) == (line, True)


def test_future_nodes_reserved_memory_and_includes_are_accounted_for():
    imported = one("Include more.conf\nNodeName=a RealMemory=900 MemSpecLimit=100\nNodeName=b State=FUTURE\n")
    assert ([node.memory_mb for node in imported.model.children], imported.skipped) == ([800], 1)
    assert noted(imported, "more.conf was not followed")


def test_host_lists_keep_their_zeros_and_multiply():
    assert expand("r[1-2]n[09-10],login") == ("r1n09", "r1n10", "r2n09", "r2n10", "login")
    for bad in ("a[1-", "a[3-1]", "a[1-9999]b[1-9999]"):
        with pytest.raises(InputError):
            expand(bad)


def test_gres_may_leave_out_model_or_count():
    assert gpus_in("gpu:4,mps:400,gpu:t4,gpu:2080:3(S:0,1)") == (Gpu(4), Gpu(1, "t4"), Gpu(3, "2080"))


@pytest.mark.parametrize(
    ("keys", "cores"),
    [
        ("CoreSpecCount=2", 28),
        ("CoreSpecCount=2 CPUs=16", 14),
        ("CpuSpecList=0-2,8", 28),
        ("CoreSpecCount=2 CPUEfctv=28 CPUTot=32", 28),
    ],
)
def test_cores_set_aside_for_the_system_serve_no_job(keys, cores):
    assert one(f"NodeName=a Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 {keys}\n").model.cores == cores


def test_a_node_bound_to_a_queue_and_that_queue_have_only_each_other():
    labels = {
        "a": "",
        "b": "queue = own\n resources_available.Qlist = x",
        "c": "resources_available.Qlist = own,x",
    }
    nodes = one("".join(f"{n}\n resources_available.ncpus = 2\n {label}\n" for n, label in labels.items()))
    serving = [[n.name for n in nodes.model.children if n.serves(queue)] for queue in ((), ("own",), ("x",))]
    assert serving == [["a", "c"], ["b"], ["c"]]


def test_pbsnodes_as_json():
    given = '{"queue": "own", "state": "free", "resources_available": {"ncpus": 8, "mem": "2gb", "ngpus": 1}}'
    [node] = one(f'{{"pbs_version": "23", "nodes": {{"n1": {given}}}}}').model.children
    assert (node.cores, node.memory_mb, node.gpu_count, node.dedicated) == (8, 2048, 1, True)
