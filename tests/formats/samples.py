"""Small files, built from their parts."""

import io
import tarfile
import zipfile

import pytest

from scheduler.formats import Source, read
from scheduler.model.errors import InputError


def sources(files):
    return [Source(name, data if isinstance(data, bytes) else data.encode()) for name, data in files.items()]


def one(files):
    """The one import that a file's text, or a dict of files, gives."""
    [imported] = read(sources(files if isinstance(files, dict) else {"input": files}))
    return imported


def jobs(files):
    return {job.id: job for job in one(files).model.jobs}


def noted(imported, words):
    return any(words in note for note in imported.notes)


def refusal(files):
    with pytest.raises(InputError) as caught:
        read(sources(files if isinstance(files, dict) else {"input": files}))
    return caught.value


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(files, mode="w:gz"):
    """A value may be a TarInfo, such as a link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, data in files.items():
            if isinstance(data, tarfile.TarInfo):
                data.name = name
                archive.addfile(data)
            else:
                [source] = sources({name: data})
                member = tarfile.TarInfo(name)
                member.size = len(source.data)
                archive.addfile(member, io.BytesIO(source.data))
    return packed.getvalue()


def row(
    job, submit=0, run=100, *, wait=-1, allocated=1, requested=-1, limit=-1, memory=-1, status=1, parent=-1
):
    request = f"{requested} {limit} {memory}"
    return f"{job} {submit} {wait} {run} {allocated} -1 -1 {request} {status} 7 8 -1 9 -1 {parent} -1\n"


def node_set(count=1, **amounts):
    resources = "".join(f'<res type="{name}" amount="{n}"/>' for name, n in ({"CPU": 100} | amounts).items())
    return f'<node-set numnodes="{count}">{resources}</node-set>'


def lease(lease_id=1, arrival="00:00:00", *, nodes=None, start="", inside="", real=None):
    return (
        f'<lease-request arrival="{arrival}">'
        + (f'<realduration time="{real}"/>' if real else "")
        + f'<lease id="{lease_id}" preemptible="True"><nodes>{nodes or node_set()}</nodes>'
        + f'<start>{start}</start><duration time="01:00:00"/>{inside}</lease></lease-request>'
    )


def hosts(nodes):
    return f'<site><resource-types names="CPU Memory"/><nodes>{nodes}</nodes></site>'


def lwf(*leases, site=""):
    """The first lease is on line 2."""
    return "\n".join(
        [f"<lease-workload>{site}<lease-requests>", *leases, "</lease-requests></lease-workload>"]
    )


def amounts(**parameters):
    inner = "".join(
        f'<hostParameter name="{name}">{n if isinstance(n, str) else f"<value>{n}</value>"}</hostParameter>'
        for name, n in parameters.items()
    )
    return f"<resourceRequirements><computingResource>{inner}</computingResource></resourceRequirements>"


def task(name="t", inside="", *, limit="PT1H", period="", **parameters):
    requirements = f"<requirements>{amounts(**parameters)}</requirements>" if parameters else ""
    time = f"<executionDuration>{limit}</executionDuration>" if limit else ""
    time += f"<timePeriod>{period}</timePeriod>" if period else ""
    return (
        f'<task taskId="{name}">'
        f"{requirements}{inside}{time and f'<executionTime>{time}</executionTime>'}</task>"
    )


def phases(*lengths_and_loads):
    inner = "".join(
        f"<resourceConsumption><referenceHardware>old</referenceHardware><time>{length}</time>"
        f'<behaviour name="cpu"><value>{cpu}</value></behaviour></resourceConsumption>'
        for length, cpu in lengths_and_loads
    )
    return f"<execution><resourceConsumptionProfile>{inner}</resourceConsumptionProfile></execution>"


def qcg(*tasks, app="a"):
    """The first task is on line 2."""
    return "\n".join([f'<qcgJob appId="{app}">', *tasks, "</qcgJob>"])


def resource(kind, *inside, **attributes):
    more = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<computingResource class="{kind}"{more}>{"".join(inside)}</computingResource>'


def parameter(name, value):
    return f'<parameter name="{name}"><value>{value}</value></parameter>'


def power(plugin, pstates=(), **states):
    named = f"<energyEstimationPlugin><name>x.{plugin}EnergyEstimationPlugin</name></energyEstimationPlugin>"
    listed = "".join(
        f"<powerState><name>{s}</name><powerUsage>{w}</powerUsage></powerState>" for s, w in states.items()
    )
    levels = "".join(
        f'<parameter name="pState"><property name="frequency"><value>{mhz}</value></property>'
        f'<property name="powerUsage"><value>{watts}</value></property></parameter>'
        for mhz, watts in pstates
    )
    return (
        f"<profile><powerProfile>{named if plugin else ''}<powerStates>"
        f"{listed}</powerStates>{levels}</powerProfile></profile>"
    )


def scheduler(name, plugin, *inside, manages="", kind="Cluster"):
    managed = f"<managedComputingResources><resourceName>{manages}</resourceName></managedComputingResources>"
    plugin = f"<schedulingPlugin><name>x.y.{plugin}</name></schedulingPlugin>"
    return (
        f'<scheduler class="{kind}" name="{name}">'
        f"{plugin}{''.join(inside)}{managed if manages else ''}</scheduler>"
    )


def environment(*inside, schedulers="", templates=""):
    top = resource("DataCenter", *inside, name="dc")
    return (
        f"<environment><resources>\n{top}\n{schedulers}</resources>"
        f"<templates>{templates}</templates></environment>"
    )
