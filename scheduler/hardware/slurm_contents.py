"""What a Slurm configuration holds, in a few words."""

from scheduler.model.slurm.config import ROOT, Slurm
from scheduler.model.units import counted


def contents(config: Slurm, *, partitions: bool = True) -> str:
    """Like `12 settings, 3 QOS and 40 users`, or empty. A user in several accounts counts once."""
    counts = {
        "setting": len(config.settings),
        "partition": len(config.partitions) * partitions,
        "QOS": len(config.qos),
        "account": len({each.account for each in config.associations} - {ROOT}),
        "user": len({each.user for each in config.associations} - {""}),
        "reservation": len(config.reservations),
        "downtime": len(config.downtimes),
    }
    items = [counted(count, noun).replace("QOSs", "QOS") for noun, count in counts.items() if count]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
