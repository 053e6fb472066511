"""Jobs to QCG: one file if they are the tasks of one QCG job, and otherwise a zip."""

import io
import re
import zipfile
from itertools import groupby

from lxml import etree

from scheduler.formats import leftovers
from scheduler.formats.dates import dated
from scheduler.formats.jobs import split_id
from scheduler.formats.markup import Element, add, serialise, tag, writable
from scheduler.formats.qcg.elements import CONTAINERS, KEPT_JOB, KEPT_TASK, LEVELS, TRIGGERS
from scheduler.formats.qcg.requirements import one_core_tasks
from scheduler.model.errors import InputError
from scheduler.model.limits import MAX_CORES, MAX_GPUS_A_NODE
from scheduler.model.workload import After, Job, Workload

_TRIGGER_FOR = {state: trigger for trigger, state in reversed(TRIGGERS.items())}
_LISTED_NODES = 10_000  # A map names each node, so a wider job gives only its count.
# The schema fixes the order of these children. Those not listed come last.
_ORDER = {
    "qcgJob": "description annotations descriptionVariables resourceTemplates tasksDefaults task",
    "task": """description descriptionVariables proxyInfo candidateHosts requirements execution
        postResumeExecution executionTime workflow parametersSweep faultTolerance other""",
    "requirements": "resourceTemplates resourceRequirements topology",
    "topology": "group processes",
    "processes": "groupIdReference processesCount processesMap",
    "execution": "executable arguments stdin stdout stderr stageInOut environment checkpoint",
    "executionTime": "timeSlot executionDuration timePeriod",
}


def write(workload: Workload) -> bytes:
    if not workload.jobs:
        raise InputError("QCG cannot hold a workload with no jobs")
    runs = groupby(workload.jobs, lambda job: (split_id(job.id)[0], job.account))
    files = [(app, _file(app, list(tasks), workload.epoch_s)) for (app, _), tasks in runs]
    if len(files) == 1:
        return files[0][1]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for position, (app, data) in enumerate(files, 1):
            name = f"{position:0{len(str(len(files)))}}-{re.sub('[^A-Za-z0-9-]', '_', app[:60])}.xml"
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _file(app: str, jobs: list[Job], epoch_s: float | None) -> bytes:
    root = etree.Element("qcgJob", appId=writable(app))
    if jobs[0].account:
        root.set("project", writable(jobs[0].account))
    for job in jobs:
        _task(root, job, epoch_s)
    _restore(root, jobs[0], KEPT_JOB)
    for element in list(root.iter(*_ORDER)):
        rank = {name: n for n, name in enumerate(_ORDER[tag(element)].split())}
        element[:] = sorted(element, key=lambda part: rank.get(tag(part), 99))
    return serialise(root)


def _restore(element: Element, job: Job, key: str) -> None:
    counted = ("processes", "resourceConsumptionProfile", "resourceConsumption")
    leftovers.restore(element, (job.extra or {}).get(key), CONTAINERS, counted)


def _task(root: Element, job: Job, epoch_s: float | None) -> None:
    app, name = split_id(job.id)
    task = add(root, "task", taskId=name, priority=job.priority or None)
    if job.hosts:
        hosts = add(task, "candidateHosts")
        for host in job.hosts:
            add(hosts, "hostName", host)
    _requirements(add(task, "requirements"), job)
    if job.phases:
        _phases(add(add(task, "execution"), "resourceConsumptionProfile"), job)
    dates = {"periodStart": job.earliest_s, "periodEnd": job.due_s}
    if job.due_s is not None and job.due_s < (job.earliest_s or 0):
        dates["periodEnd"] = None  # A period cannot end before it starts.
    dated_task = any(time is not None for time in dates.values())
    if job.limit_s or dated_task:
        time = add(task, "executionTime")
        if job.limit_s:
            add(time, "executionDuration", _duration(job.limit_s))
        period = add(time, "timePeriod") if dated_task else time
        for label, time_s in dates.items():
            if time_s is not None:
                add(period, label, _date((epoch_s or 0) + time_s))
    if job.after:
        _terms(add(task, "workflow"), job.after, app)
    add(
        add(task, "other"),
        "rackcast",
        arrival=job.submit_s,
        run=job.run_s,
        user=job.user,
        queue=job.queue,
        speed=job.reference_speed,
        timeZero=_date(epoch_s or 0) if epoch_s or dated_task else None,
    )
    _restore(task, job, KEPT_TASK)


def _requirements(element: Element, job: Job) -> None:
    memory_mb = round(job.memory_mb, 6)
    plain = all(group.cores == 1 for group in job.tasks) and job.cores <= MAX_CORES
    plain = plain and job.gpus < job.cores * MAX_GPUS_A_NODE and (job.gpus <= 1 or not job.gpus % 1)
    plain = plain and job.spread != "one-per-node" and "<topology" not in (job.extra or {}).get(KEPT_TASK, "")
    if plain and one_core_tasks(job.cores, memory_mb, job.gpus) == job.tasks:
        _amounts(element, job.cores, memory_mb, job.gpus)
        return
    topology = add(element, "topology")
    for group in job.tasks:
        processes = add(topology, "processes")
        if job.spread == "one-per-node" and group.count <= _LISTED_NODES:
            layout = add(processes, "processesMap")
            for _ in range(group.count):
                add(layout, "processesPerNode", 1)
        else:
            add(add(processes, "processesCount"), "value", group.count)
        _amounts(processes, group.cores, group.memory_mb, group.gpus)


def _amounts(owner: Element, cpus: float, memory_mb: float, gpus: float) -> None:
    resource = add(add(owner, "resourceRequirements"), "computingResource")
    for name, amount in (("cpucount", cpus), ("memory", memory_mb), ("gpucount", gpus)):
        if amount:
            add(add(resource, "hostParameter", name=name), "value", amount)


def _phases(profile: Element, job: Job) -> None:
    for phase in job.phases:
        element = add(profile, "resourceConsumption")
        add(element, "referenceHardware", phase.reference or None)
        add(add(element, "time"), "periodDuration", _duration(phase.duration_s))
        for name in LEVELS:
            if (level := getattr(phase, name)) is not None:
                add(add(element, "behaviour", name=name), "value", level)


def _terms(owner: Element, after: After, app: str) -> None:
    plain = (
        owner.tag == "workflow" and after.mode == "all" and not any(isinstance(t, After) for t in after.terms)
    )
    element = owner if plain else add(owner, "and" if after.mode == "all" else "or")
    for term in after.terms:
        if isinstance(term, After):
            _terms(element, term, app)
        else:
            parent_app, name = split_id(term.job)
            add(
                element,
                "parent",
                name if parent_app == app else term.job,
                triggerState=_TRIGGER_FOR[term.state],
            )


def _duration(seconds: float) -> str:
    minutes, micros = divmod(round(seconds * 1_000_000), 60_000_000)
    parts = ((minutes // 60, "H"), (minutes % 60, "M"), (micros / 1_000_000, "S"))
    spelt = (f"{amount:.6f}".rstrip("0").rstrip(".") + unit for amount, unit in parts if amount)
    return "PT" + ("".join(spelt) or "0S")


def _date(unix_s: float) -> str:
    return dated(unix_s).isoformat().replace("+00:00", "Z")
