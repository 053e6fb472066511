"""A what-if in Slurm's terms: `PriorityWeightAge=1000`, `qos:normal.MaxJobsPerUser=8`."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from scheduler.model.errors import InputError
from scheduler.model.slurm import limits, notation
from scheduler.model.slurm.config import ROOT, Association, Slurm, Values
from scheduler.model.slurm.parameters import PARAMETERS, SCHEDULER, TWIN, Parameter, Scope, find
from scheduler.model.units import quoted, spelled

ENFORCE = "AccountingStorageEnforce"
_SCOPED = re.compile(r"(partition|qos|account|user)\s*:\s*(\S+)\.(\w+)", re.I)
_LONGEST = 10_000


class Key(NamedTuple):
    scope: Scope
    name: str  # Of the partition, QOS, account or user.
    parameter: Parameter

    def __str__(self) -> str:
        return f"{self.scope}:{self.name}." * bool(self.name) + self.parameter.name


def is_slurms(text: str) -> bool:
    name = text.strip()
    return bool(_SCOPED.fullmatch(name) or find("cluster", name)) or name.lower() == "schedulerparameters"


def key_of(text: str) -> Key | None:
    """None if it does not look like one of Slurm's."""
    if not (found := _SCOPED.fullmatch(text.strip())):
        parameter = find("cluster", text.strip())
        return parameter and Key("cluster", "", parameter)
    scope = cast(Scope, found[1].lower())
    if not (parameter := find(scope, found[3])):
        known = [each.name for each in PARAMETERS[scope]]
        hint = "".join(f"; did you mean {name}?" for name in get_close_matches(found[3], known, n=1))
        raise InputError(f"{found[3]} is no simulated parameter of a {scope}{hint}", field=text)
    return Key(scope, found[2], parameter)


def usual_name(text: str) -> str:
    """For one of Slurm's settings, the one spelling that runs keep. Any other name stays as it is."""
    with suppress(InputError):
        return str(key_of(text) or text)
    return text


def checked(changes: Mapping[str, Any]) -> Values:
    """Under their usual names, as Slurm would read them. An empty value asks for Slurm's default."""
    found: Values = {}
    for given, value in changes.items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        text = spelled(value) if isinstance(value, float) else str("" if value is None else value).strip()
        if given.strip().lower() == "schedulerparameters":
            found |= dict.fromkeys([each.name for each in SCHEDULER], "") | checked(listed(text))
        elif key := key_of(given):
            found[str(key)] = _spelled(key, text.strip("'\""))
        else:
            raise InputError(
                f"{quoted(given)} is not one of Slurm's parameters that are simulated", field=given
            )
    return found


def listed(text: str) -> Values:
    """The items of SchedulerParameters."""
    items = (item.partition("=") for item in notation.names(text))
    return {name.lower(): value if equals else "yes" for name, equals, value in items}


def _spelled(key: Key, text: str) -> str:
    read = key.parameter.read
    try:
        if len(text) > _LONGEST or not text.isprintable():
            raise InputError(f"{key} must be one line of at most {_LONGEST:,} characters")
        value = read(text, str(key)) if text else None
        if isinstance(value, dict) and (unknown := [name for name in value if not notation.is_counted(name)]):
            raise InputError(f"{key} names {unknown[0]}; use cpu, mem, node, gres/gpu or billing")
    except InputError as error:
        raise InputError(error.cause, field=str(key)) from None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if read is notation.time and isinstance(value, float) and not re.fullmatch(r"[-\d:]+", text):
        return notation.clock(value)
    if isinstance(value, int):
        return "parent" if value == notation.PARENT else str(value)
    if isinstance(value, dict | tuple | frozenset):
        items = notation.names(re.sub(r"\s*=\s*", "=", text))
        return ",".join(re.sub(r"(?i)^gpu(?=[:=])", "gres/gpu", item) for item in items)
    return value if isinstance(value, str) else text


def configured(config: Slurm, key: Key) -> str:
    """What a configuration has for a key, or else the default."""
    if key.scope in ("account", "user"):
        settings = next((each.settings for each in config.associations if _is(each, key)), {})
    else:
        settings = {"partition": config.partitions, "qos": config.qos}.get(key.scope, {}).get(key.name, {})
    own = config.settings if key.scope == "cluster" else settings
    return own.get(key.parameter.name, key.parameter.default)


def _is(association: Association, key: Key) -> bool:
    if key.scope == "user":
        return association.user == key.name
    return not association.user and association.account == key.name


def keyed(changes: Values) -> Iterator[tuple[Key, str]]:
    for name, text in changes.items():
        if key := key_of(name):
            yield key, text


def with_enforcement(config: Slurm, changes: Values) -> Values:
    """A changed limit is meant to hold."""
    limited = any(key.parameter.name in limits.NAMES and text for key, text in keyed(changes))
    if not limited or config.enforces_limits or ENFORCE in changes:
        return changes
    return changes | {ENFORCE: ",".join([*sorted(config.get(ENFORCE)), "limits"])}


def changed(config: Slurm, changes: Values, members: set[tuple[str, str]]) -> Slurm:
    """`members` are the accounts and users that jobs name, for whom the configuration may have no entry."""
    settings, partitions, qos = dict(config.settings), dict(config.partitions), dict(config.qos)
    associations = list(config.associations)
    for key, text in keyed(with_enforcement(config, changes)):
        if key.scope == "cluster":
            settings = _with(settings, key, text)
        elif key.scope in ("partition", "qos"):
            named = partitions if key.scope == "partition" else qos
            named[key.name] = _with(named.get(key.name, {}), key, text)
        else:
            if not any(_is(each, key) for each in associations):
                own = [
                    Association(account or ROOT, user)
                    for account, user in sorted(members)
                    if user == key.name
                ]
                associations += own if key.scope == "user" else [Association(key.name)]
            associations = [
                replace(each, settings=_with(each.settings, key, text)) if _is(each, key) else each
                for each in associations
            ]
    return replace(
        config, settings=settings, partitions=partitions, qos=qos, associations=tuple(associations)
    )


def _with(settings: Values, key: Key, text: str) -> Values:
    name = key.parameter.name
    rival = {"DefMemPerCPU": "DefMemPerNode", "DefMemPerNode": "DefMemPerCPU"}.get(name) if text else None
    kept = {other: value for other, value in settings.items() if other not in (name, rival)}
    return kept | {name: text} if text else kept


class Lines(NamedTuple):
    """What makes a what-if real."""

    conf: list[str]
    commands: list[str]


def lines(config: Slurm, changes: Values) -> Lines:
    """For the configuration as it was before the changes."""
    changes = with_enforcement(config, changes)
    after, conf = changed(config, changes, set()), []
    commands: list[str] = []
    keys = [(key, text) for key, text in keyed(changes) if text != configured(config, key)]
    partitions: dict[str, list[str]] = {}
    for key, text in keys:
        name = key.parameter.name
        if key.scope == "partition":
            partitions.setdefault(key.name, []).append(_assignment(key.parameter, text))
        elif key.scope != "cluster":
            commands += _commands(config, key, text)
        elif key.parameter not in (*SCHEDULER, *TWIN):
            conf.append(
                _assignment(key.parameter, text) if text or key.parameter.default else f"# Remove {name}"
            )
    if any(key.parameter in SCHEDULER for key, _ in keys):
        conf.append(f"SchedulerParameters={_scheduler_parameters(after)}")
    for name, assignments in partitions.items():
        conf += [f"# On the line of PartitionName={name}:", " ".join(assignments)]
    return Lines(conf, list(dict.fromkeys(commands)))


def _assignment(parameter: Parameter, text: str) -> str:
    text = text or parameter.default or "UNLIMITED" * (parameter.read in (notation.time, notation.count))
    if parameter.read is notation.flag:
        text = str(int(text == "yes")) if parameter.name == "JobRequeue" else text.upper()
    return f"{parameter.name}={text or 2 * chr(34)}"


def _scheduler_parameters(config: Slurm) -> str:
    """Slurm takes them all from one line, so those that are not simulated must stay in it."""
    own = {
        name: text
        for name, text in config.settings.items()
        if name.islower() and find("cluster", name) not in TWIN
    }
    return ",".join(name if text == "yes" else f"{name}={text}" for name, text in own.items() if text != "no")


def _commands(config: Slurm, key: Key, text: str) -> Iterator[str]:
    parameter, name = key.parameter, shlex.quote(key.name)
    if key.scope == "qos" and key.name not in config.qos and key.name != "normal":
        yield f"sacctmgr add qos {name}  # If it does not exist."
    if parameter.read is notation.tres:  # sacctmgr keeps the amounts that are not named.
        gone = notation.tres(configured(config, key), "").keys() - notation.tres(text, "").keys()
        text = ",".join(filter(None, [text, *(f"{resource}=-1" for resource in sorted(gone))]))
    elif notation.is_unset(text) and parameter.read is not notation.names:
        text = "-1"
    elif parameter.name == "GraceTime":
        text = f"{notation.time(text, '') or 0:.0f}"
    yield f"sacctmgr modify {key.scope} where name={name} set {parameter.name}={shlex.quote(text)}"
