"""Every setting of a run, declared once. The form, `--set` and the docs follow from this."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from scheduler.model.limits import MAX_AMOUNT, MAX_NODES, MAX_SECONDS, MAX_WATTS
from scheduler.model.units import parse_duration

Seconds = Annotated[
    float,
    BeforeValidator(lambda value: parse_duration(value) if isinstance(value, str) else value),
    Field(ge=0, le=MAX_SECONDS),
]
Percent = Annotated[float, Field(ge=0, le=100)]
Amount = Annotated[float, Field(ge=0, le=MAX_AMOUNT)]
Speed = Annotated[float, Field(ge=0.001, le=MAX_AMOUNT)]
Count = Annotated[int, Field(ge=0, le=MAX_NODES)]

QUEUE = "Queue and placement"
LEASES = "Reservations and preemption"
OVERHEADS = "Overheads"
IMAGES = "Disk images"
POWER = "Power management"
ESTIMATES = "GPU load, cost and CO2"


def setting(section: str, title: str, about: str, unit: str = "") -> Any:
    return Field(title=title, description=about, json_schema_extra={"section": section, "unit": unit})


class Settings(BaseModel):
    """The defaults are the `easy` preset. None means not set."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    policy: str = "easy"  # The preset or plug-in that the values below started from.
    options: dict[str, Any] = {}  # A plug-in policy's own settings.

    order: Annotated[
        Literal["submit", "latest", "priority", "shortest"],
        setting(
            QUEUE, "Queue order", "Oldest first, newest first, highest priority or shortest limit first."
        ),
    ] = "submit"
    backfill: Annotated[
        Literal["off", "greedy", "easy", "aggressive", "intermediate", "conservative"],
        setting(
            QUEUE,
            "Backfilling",
            "Who may pass a job that does not fit. off: nobody. greedy: any job that fits. easy: any that "
            "does not delay the first. aggressive, intermediate, conservative: any that fits around the "
            "slots promised to one, several or all waiting jobs.",
        ),
    ] = "easy"
    reservations: Annotated[
        int,
        Field(ge=1, le=MAX_NODES),
        setting(QUEUE, "Protected jobs", "How many waiting jobs easy and intermediate backfilling protect."),
    ] = 1
    named_hosts: Annotated[
        bool,
        setting(
            QUEUE,
            "Bind slots to hosts",
            "As in Haizea: a promised slot names its hosts, and moves only after a job ends early.",
        ),
    ] = False
    placement: Annotated[
        Literal["first", "last", "category", "random", "fullest", "efficient", "greedy", "draw"],
        setting(
            QUEUE,
            "Placement",
            "Which nodes come first: the lowest- or highest-numbered, by category, at random, the fullest, "
            "those with most work per watt, or (greedy, as in Haizea) those with fewest jobs. draw tries one "
            "random node a pass, as DCworms does.",
        ),
    ] = "first"
    one_node: Annotated[bool, setting(QUEUE, "One node a job", "A job's tasks must share one node.")] = False
    ignore_memory: Annotated[
        bool, setting(QUEUE, "Ignore memory", "Place jobs as if memory were unlimited.")
    ] = False
    overrun: Annotated[
        Literal["kill", "allow"], setting(QUEUE, "At the limit", "Kill a job at its limit, or let it go on.")
    ] = "kill"
    seed: Annotated[
        int, Field(ge=0, lt=2**48), setting(QUEUE, "Random seed", "Fixes every random choice.")
    ] = 5

    admission: Annotated[
        Literal["accept-all", "no-reservations"],
        setting(LEASES, "Admission", "Whether advance reservations are considered at all."),
    ] = "accept-all"
    preemption: Annotated[
        Literal["none", "reservations", "deadlines"],
        setting(
            LEASES,
            "Preemption",
            "reservations: an advance reservation may push best-effort jobs aside. deadlines: a deadline "
            "job may also move other deadline jobs, if they still end in time.",
        ),
    ] = "none"
    suspension: Annotated[
        Literal["none", "serial-only", "all"],
        setting(LEASES, "Suspension", "Which jobs can be suspended. Others lose their work when preempted."),
    ] = "none"
    migration: Annotated[
        Literal["no", "yes", "yes-notransfer"],
        setting(LEASES, "Migration", "May a job resume on other hosts? yes-notransfer moves it for free."),
    ] = "no"
    suspend_rate: Annotated[Speed, setting(LEASES, "Suspend rate", "How fast memory is saved.", "MB/s")] = 32
    resume_rate: Annotated[Speed, setting(LEASES, "Resume rate", "How fast memory is restored.", "MB/s")] = 32
    suspend_time: Annotated[
        Seconds | None, setting(LEASES, "Suspend time", "For one task, in place of the rate.", "s")
    ] = None
    resume_time: Annotated[
        Seconds | None, setting(LEASES, "Resume time", "For one task, in place of the rate.", "s")
    ] = None
    exclusion: Annotated[
        Literal["local", "global"],
        setting(
            LEASES, "Exclusion", "A job's tasks suspend in turn on each host, or in turn over all hosts."
        ),
    ] = "local"
    threshold_factor: Annotated[
        Amount,
        setting(LEASES, "Threshold factor", "A slot cut short must last its overheads x (1 + this factor)."),
    ] = 1
    threshold: Annotated[
        Seconds | None, setting(LEASES, "Threshold", "The shortest cut slot, in place of the factor.", "s")
    ] = None

    shutdown_time: Annotated[
        Seconds, setting(OVERHEADS, "Shutdown time", "Follows a job that uses its whole limit.", "s")
    ] = 0
    enactment_overhead: Annotated[
        Seconds,
        setting(OVERHEADS, "Enactment overhead", "For each task shut down, suspended or resumed.", "s"),
    ] = 0
    overhead_for: Annotated[
        Literal["all", "best-effort", "none"],
        setting(OVERHEADS, "Slow down and boot", "Which jobs get the slowdown and the boot time."),
    ] = "all"
    slowdown: Annotated[
        float, Field(ge=0, le=10_000), setting(OVERHEADS, "Slowdown", "Added to run time and limit.", "%")
    ] = 0
    boot_time: Annotated[
        Seconds, setting(OVERHEADS, "Boot time", "Added to run time and limit, after the slowdown.", "s")
    ] = 0
    task_memory: Annotated[
        Amount | None, setting(OVERHEADS, "Memory of every task", "Replaces what the jobs ask for.", "MB")
    ] = None

    transfer: Annotated[
        Literal["none", "unicast", "multicast"],
        setting(
            IMAGES, "Image transfer", "Images are in place already, sent to each task, or to all at once."
        ),
    ] = "none"
    bandwidth: Annotated[Speed, setting(IMAGES, "Bandwidth", "For images and migration.", "Mbit/s")] = 100
    transfer_time: Annotated[
        Seconds | None, setting(IMAGES, "Transfer time", "For one image, in place of the bandwidth.", "s")
    ] = None
    join_transfers: Annotated[
        bool, setting(IMAGES, "Join transfers", "A job may join a planned multicast of its image.")
    ] = True
    image_cache: Annotated[bool, setting(IMAGES, "Image caches", "Hosts keep the images they get.")] = False
    cache_size: Annotated[
        Amount | None, setting(IMAGES, "Cache size", "On each host; unlimited if not set.", "MB")
    ] = None

    pstate: Annotated[
        int, Field(ge=0, le=100), setting(POWER, "P-state", "The rank at which jobs run: 0 is the fastest.")
    ] = 0
    power_cap: Annotated[
        Annotated[float, Field(gt=0, le=MAX_WATTS)] | None,
        setting(POWER, "Power cap", "The equipment never draws more. Cooling is not counted.", "W"),
    ] = None
    at_cap: Annotated[
        Literal["wait", "slow"],
        setting(POWER, "At the cap", "A job that would pass the cap waits, or starts in a slower P-state."),
    ] = "wait"
    power_down_after: Annotated[
        Seconds | None, setting(POWER, "Power down after", "Idle time before a node is powered down.", "s")
    ] = None
    standby_nodes: Annotated[Count, setting(POWER, "Standby pool", "Idle nodes that are kept on.")] = 0
    sleep_state: Annotated[
        str,
        BeforeValidator(lambda name: str(name).strip().upper()),
        setting(POWER, "Sleep state", "The power state for idle nodes."),
    ] = "OFF"
    transitions: Annotated[
        bool, setting(POWER, "Transition costs", "Switching takes the time and energy that the site lists.")
    ] = True
    fans: Annotated[bool, setting(POWER, "Fan power", "Count the fans that the site lists.")] = True
    shift: Annotated[
        Literal["off", "cost", "co2"],
        setting(POWER, "Shift jobs", "Hold flexible jobs for the tariff's cheapest or cleanest hours."),
    ] = "off"
    shift_by: Annotated[
        Seconds,
        setting(POWER, "Shift by at most", "For jobs with no due date; the others move within theirs.", "s"),
    ] = 0

    gpu_load: Annotated[
        Percent, setting(ESTIMATES, "GPU utilisation", "Assumed where a job does not give its own.", "%")
    ] = 100
    gpu_memory_load: Annotated[
        Percent, setting(ESTIMATES, "GPU memory in use", "Assumed where a job does not give its own.", "%")
    ] = 50
    price: Annotated[
        Amount | None, setting(ESTIMATES, "Electricity price", "Used where no tariff gives one.", "per kWh")
    ] = None
    co2: Annotated[
        Amount | None, setting(ESTIMATES, "Carbon intensity", "Used where no tariff gives one.", "g/kWh")
    ] = None
