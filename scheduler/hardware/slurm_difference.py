"""How two Slurm configurations differ, under Slurm's own names."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from scheduler.hardware.partitions import host_list
from scheduler.hardware.slurm_contents import contents
from scheduler.model.slurm.config import ROOT, Downtime, Slurm, Values

Change = tuple[str, str]  # Where, and what.
_USAGE = "past usage"
_LONGEST = 120  # Characters of a value.


def slurm_changes(before: Slurm | None, after: Slurm | None) -> list[list[Change]]:
    """A list for each sort of thing, so that a change made to many of one sort can be told once."""
    if before == after:
        return []
    if before is None or after is None:
        held = contents(before or after or Slurm())
        return [[("Slurm configuration", ("removed" if before else "added") + f" ({held})" * bool(held))]]
    sorts = (_own, _partitions, _qos, _accounts, _users, _reservations)
    return [list(_named(of(before), of(after))) for of in sorts] + [list(_downtimes(before, after))]


def _named(before: Mapping[str, Values], after: Mapping[str, Values]) -> Iterator[Change]:
    yield from ((where, "removed") for where in before if where not in after)
    for where, new in after.items():
        if (old := before.get(where)) is None:
            given = ", ".join(
                f"{name} {_short(text)}" for name, text in new.items() if text and name != _USAGE
            )
            yield where, "added" + f" ({given})" * bool(given)
            continue
        for name in old | new:
            if old.get(name, "") != new.get(name, ""):
                one, other = (_short(values.get(name, "")) or "not set" for values in (old, new))
                # A new sshare gives every user another figure, which would be a line for each.
                yield (
                    where,
                    f"{name} changed" if name == _USAGE or one == other else f"{name} {one} → {other}",
                )


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _own(config: Slurm) -> dict[str, Values]:
    return {"Slurm": config.settings | {"version": config.version}}


def _partitions(config: Slurm) -> dict[str, Values]:
    return {f"Partition {name}": values for name, values in config.partitions.items()}


def _qos(config: Slurm) -> dict[str, Values]:
    return {f"QOS {name}": values for name, values in config.qos.items()}


def _accounts(config: Slurm) -> dict[str, Values]:
    return {
        f"Account {each.account}": each.settings
        | {"parent": each.parent or ROOT * (each.account != ROOT), _USAGE: str(float(each.usage))}
        for each in config.associations
        if not each.user
    }


def _users(config: Slurm) -> dict[str, Values]:
    return {
        f"User {each.user} in {each.account}" + f" on {each.partition}" * bool(each.partition): each.settings
        | {_USAGE: str(float(each.usage))}
        for each in config.associations
        if each.user
    }


def _reservations(config: Slurm) -> dict[str, Values]:
    """The database has a row for each time that one was repeated, so its start tells namesakes apart."""
    times = Counter(each.name for each in config.reservations)
    return {
        f"Reservation {each.name}" + f" of {_date(each.start_s)}" * (times[each.name] > 1): {
            "StartTime": _date(each.start_s),
            "EndTime": _date(each.end_s),
            "Nodes": host_list(each.nodes),
            "Flags": ",".join(each.flags),
            "Users": ",".join(each.users),
            "Accounts": ",".join(each.accounts),
        }
        for each in config.reservations
    }


def _downtimes(before: Slurm, after: Slurm) -> Iterator[Change]:
    for verb, own, other in (("removed", before, after), ("added", after, before)):
        known = set(other.downtimes)
        yield from ((_downtime(each), verb) for each in own.downtimes if each not in known)


def _downtime(downtime: Downtime) -> str:
    end = "on" if downtime.end_s is None else f"to {_date(downtime.end_s)}"
    return f"Downtime of {_short(host_list(downtime.nodes))} from {_date(downtime.start_s)} {end}"


def _date(unix_s: float) -> str:
    """As Slurm writes one."""
    try:
        return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=unix_s):%Y-%m-%dT%H:%M:%S}"
    except OverflowError:
        return f"{unix_s:.0f} s"
