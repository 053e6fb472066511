"""What sacctmgr, sshare and `scontrol show reservation` add to a site."""

import csv
import io
from itertools import permutations

import pytest

from scheduler.formats.dates import moment
from scheduler.formats.registry import recognise
from scheduler.formats.source import Document
from scheduler.model.slurm.accounts import Accounts
from scheduler.model.slurm.config import Downtime, Reservation
from scheduler.model.slurm.notation import PARENT
from scheduler.model.slurm.unsimulated import unsimulated
from tests.formats import slurm_files as f
from tests.formats.samples import noted, one, refusal

TREE = {
    ("earth", "", ""): ("root", 7),
    ("rocks", "", ""): ("earth", PARENT),
    ("earth", "ann", ""): ("", 2),
    ("rocks", "ann", "night"): ("", 3),
    ("rocks", "ann", ""): ("", 4),
}
USAGE = {("earth", "ann", ""): 100, ("rocks", "ann", ""): 200, ("rocks", "ann", "night"): 400}


def imported(*texts):
    return one({"nodes": f.NODES} | {f"file{number}": text for number, text in enumerate(texts)})


def config(*texts):
    return imported(*texts).model.slurm


def associations(slurm):
    return {(a.account, a.user, a.partition): a for a in slurm.associations if a.account != "root"}


def usage(slurm):
    return {key: each.usage for key, each in associations(slurm).items() if each.usage}


def at(time):
    return moment(f"2025-{time}:00:00", "the time")


def rows(table):
    return [line.split("|") for line in table.splitlines()]


def without(table, heading):
    column = rows(table)[0].index(heading)
    return "".join("|".join(row[:column] + row[column + 1 :]) + "\n" for row in rows(table))


def saved(table, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows(table))
    return text.getvalue()


def fixed(table, width=22):
    header, *body = rows(table)
    cut = [[c if len(c) <= width else c[: width - 1] + "+" for c in row] for row in body]
    return "".join(
        b" ".join(cell.encode().ljust(width) for cell in row).decode() + "\n"
        for row in [header, ["-" * width] * len(header), *cut]
    )


@pytest.mark.parametrize("text", [f.DUMP, f.ASSOC, f.SSHARE], ids=["dump", "assoc", "sshare"])
def test_each_source_gives_the_same_tree(text):
    assert {key: (a.parent, a.get("Fairshare")) for key, a in associations(config(text)).items()} == TREE


@pytest.mark.parametrize("text", [f.DUMP, f.ASSOC], ids=["dump", "assoc"])
def test_limits_of_associations(text):
    found = associations(config(text))
    assert found["earth", "", ""].get("GrpTRES") == {"cpu": 12, "gres/gpu:l40": 2}
    assert found["rocks", "", ""].get("MaxWallDurationPerJob") == 5400
    assert [found["rocks", "ann", partition].get("MaxJobs") for partition in ("night", "")] == [1, None]


def test_parents_may_be_named_in_a_column():
    table = "Account|User|Par Name|Share\nrocks||earth|1\nearth||root|1\n"
    assert [each.parent for each in config(table).associations] == ["earth", "root"]


def test_a_job_with_no_account_is_in_its_users_default_one():
    assert Accounts(config(f.DUMP)).line("ann", "")[0].account == "rocks"


def test_the_qos_table_and_the_qos_lines_of_a_newer_dump_agree():
    lines = (
        "QOS - 'normal':Description='a: b':Priority=10:Preempt='+idle,+spare':Flags='DenyOnLimit'"
        ":MaxTRESPerUser=cpu=8,gres/gpu:l40=1\n"
        "QOS - 'spare':GraceTime=120:PreemptMode='cancel':UsageFactor=0.500000:MaxSubmitJobsPerUser=50\n"
    )
    table = config(f.QOS)
    assert config(lines + f.DUMP).qos == table.qos
    assert table.of_qos("normal", "MaxTRESPerUser") == {"cpu": 8, "gres/gpu:l40": 1}
    assert (table.of_qos("spare", "GraceTime"), table.of_qos("spare", "UsageFactor")) == (120, 0.5)
    assert unsimulated(table) == ["MaxSubmitJobsPerUser (qos:spare)"]


def test_a_limit_of_another_version_is_listed():
    assert unsimulated(config("Account - 'a':GrpNodes=4\n")) == ["grpnodes (account:a)"]


def test_limits_hold_if_no_settings_say_otherwise():
    assert one({"nodes": f.SHOWN_NODES, "qos": f.QOS}).model.slurm.enforces_limits
    assert not config(f.QOS).enforces_limits


@pytest.mark.parametrize("table", [f.SSHARE, without(f.SSHARE, "Partition")], ids=["-m", "without -m"])
def test_usage_goes_to_the_association_of_its_partition(table):
    for texts in permutations([f.DUMP, table]):
        assert (usage(config(*texts)), imported(*texts).notes) == (USAGE, [])


def test_without_partitions_or_a_dump_a_users_rows_are_added_up_and_reported():
    found = imported(without(f.SSHARE, "Partition"))
    own = associations(found.model.slurm)["rocks", "ann", ""]
    assert (own.usage, own.get("Fairshare"), noted(found, "sshare -a -m -P")) == (600, 7, True)


def test_usage_that_is_given_twice_counts_once():
    assert usage(config(f.SSHARE, f.SSHARE)) == usage(config(f.SSHARE * 2)) == USAGE


def test_missing_users_and_lost_indentation_are_reported():
    assert noted(imported(f.SSHARE.rsplit("   rocks", 1)[0]), "belongs to no listed user")
    assert noted(imported(f.SSHARE.replace(" ", "")), "not indented")


def test_events_give_the_times_when_nodes_were_out_of_service():
    expected = (Downtime(("w1",), at("04-01T01"), at("04-01T02")), Downtime(("w2",), at("04-01T05")))
    assert config(f.EVENTS).downtimes == expected
    assert config(f.EVENTS.replace("fan", "fan|psu")).downtimes == expected
    assert config(fixed(f.EVENTS.replace("fan", "câble usé, à voir"))).downtimes == expected
    assert config(f.EVENTS.replace("Reason", "Event")).downtimes == expected


@pytest.mark.parametrize(
    "text",
    [f.RESERVATIONS, f.RESERVATIONS.replace("\n  ", ""), f.RESERVATIONS.replace("=0-1", "=(null)")],
    ids=["plain", "-o", "no ids"],
)
def test_reservations_of_nodes_are_kept_and_those_of_cores_listed(text):
    found = config(text)
    assert found.reservations[0] == Reservation(
        "class", at("04-01T08"), at("04-01T10"), ("w1", "w2"), ("spec_nodes", "weekly"), (), ("rocks",)
    )
    assert (found.reservations[1].nodes, unsimulated(found)) == ((), ["reservations of part of a node"])


def test_a_reservation_of_licences_is_listed():
    text = "ReservationName=l StartTime=2025-04-01T08:00:00 EndTime=2025-04-02T08:00:00\n"
    text += "   Nodes=(null) Licenses=x:2\n"
    assert unsimulated(config(text)) == ["reservations of licences"]
    assert config("No reservations in the system\n") is None


def test_a_past_reservation_does_not_repeat_and_gives_way_to_scontrols():
    for texts in permutations([f.RESERVATIONS, f.PAST_RESERVATIONS]):
        found = [(each.start_s, each.flags) for each in config(*texts).reservations if each.name == "class"]
        assert found == [(at("03-25T08"), ()), (at("04-01T08"), ("spec_nodes", "weekly"))]


@pytest.mark.parametrize(
    "text",
    [f.DUMP, f.ASSOC, f.EVENTS, "CLUSTER: wren\n" + f.SSHARE],
    ids=["dump", "assoc", "events", "sshare"],
)
def test_of_several_clusters_the_named_one_is_used(text):
    both = text + text.replace("wren", "lark").replace("ann", "bo").replace("T0", "T1")
    assert config(both) == config(text)
    assert noted(imported(both), "other clusters (lark)")
    assert "cluster=NAME" in refusal({"nodes": f.SHOWN_NODES, "both": both}).cause
    assert noted(imported(text.replace("wren", "lark")), "is of the cluster lark, not of wren")


WAYS = {
    "-p": lambda table: table.replace("\n", "|\n"),
    "fixed columns": fixed,
    "commas": saved,
    "semicolons in quotes": lambda table: saved(table, delimiter=";", quoting=csv.QUOTE_ALL),
    "tabs": lambda table: saved(table, delimiter="\t"),
    "capitals": lambda table: table.replace(header := table.split("\n")[0], header.upper()),
    "the command above": lambda table: f"Taken in April\n$ sacctmgr show qos format=Name,Priority\n\n{table}",
    "empty rows": lambda table: table.replace("\n", "\n\n|||\n"),
    "twice": lambda table: table * 2,
    "totals": lambda table: table + "Total" + "|" * table.split("\n")[0].count("|") + "\n",
}


@pytest.mark.parametrize("table", f.TABLES.values(), ids=f.TABLES)
def test_a_table_may_be_saved_in_other_ways(table):
    for way, save in WAYS.items():
        assert config(save(table)) == config(table), way


def test_tables_may_follow_one_another_in_a_file_or_be_empty():
    assert config(f.QOS + f.EVENTS + f.SSHARE) == config(f.QOS, f.EVENTS, f.SSHARE)
    assert config(f.EVENTS.split("\n")[0] + "\n") is None


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (fixed(f.QOS, 12), 3, "cut cpu=8,gres/+ to fit its column; run the command with -P"),
        (f.QOS.replace("|10|", "|high|"), 2, "Priority is 'high'"),
        (f.QOS[:-12], 3, "is it cut short?"),
        (f.ASSOC.replace(" ", ""), 1, "sacctmgr dump"),
        (without(f.SSHARE, "User"), 1, "does not name the users"),
        (f.SSHARE.replace("|400|", "|1.400|"), 7, "decimals or thousands?"),
        (without(f.PAST_RESERVATIONS, "NodeName"), 2, "format=Name,TimeStart,TimeEnd,NodeName"),
        (f.DUMP + "User 'bo'\n", 11, "write it like User - 'name'"),
        (f.DUMP + "User - 'bo':Fairshare\n", 11, "the options of bo"),
        (f.DUMP + "User - 'bo':MaxJobs=few\n", 11, "MaxJobs is 'few'"),
        ("JOBID PARTITION PRIORITY AGE FAIRSHARE\n7 day 900 100 800\n", 1, "sprio"),
    ],
)
def test_refusals_name_the_line_and_the_remedy(text, line, words):
    error = refusal({"nodes": f.NODES, "a": text})
    assert (error.file, error.line) == ("a", line)
    assert words in error.cause


def test_a_file_with_no_nodes_asks_for_them():
    assert "together with slurm.conf" in refusal(f.DUMP).cause


@pytest.mark.parametrize(
    "text",
    [
        "Cluster - Alpha\nsubmit_s,run_s\n0,60\n",
        "submit_s,run_s\n0,60\ncluster-01\n",
        "name,timestart,timeend,cores\na,2025-01-01,2025-01-02,4\n",
        "nodename,timestart,timeend,cores,user\na,2025-01-01,2025-01-02,4,ann\n",
        "name,max_cores,max_memory\na,4,8\n",
        "name,priority,submit_s,run_s\na,1,0,60\n",
        "account,user,share,cores\na,b,1,4\n",
    ],
)
def test_other_tables_are_not_taken_for_slurms(text):
    assert recognise(Document("a", text.encode())).name == "csv"
