"""Why a job can wait. Stored results hold the keys, so add to them and never rename one."""

from scheduler.model.slurm.reasons import REASONS

CAUSES = {
    "cores": "Not enough free cores",
    "gpus": "Not enough free GPUs",
    "memory": "Not enough free memory",
    "resource": "Not enough of a named resource",
    "fragmented": "Enough was free, but not on nodes where its tasks fit",
    "behind": "Behind another job in the queue",
    "delay": "It would have delayed another job's reservation",
    "slot": "Waiting for the slot that it was promised",
    "parent": "Waiting for a parent",
    "window": "Before its time window",
    "shifted": "Held for cheaper or cleaner hours",
    "boot": "A node was booting",
    "cap": "It would have passed the power cap",
    "image": "Waiting for its disk image",
    "limit": "Its user was at a limit",
    "standing": "Its nodes were under a standing reservation",
    "outage": "Its nodes were down",
    "drain": "Its nodes were drained by a trigger",
    "draw": "The node that it drew was full",
    "policy": "The policy gave no reason",
    "partition": "Its partition was full",
    "nodes": "The only nodes that suit it were full",
}
TITLES = CAUSES | {word: f"{ours} ({word})" for word, ours in REASONS.items()}
