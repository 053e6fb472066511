"""The usage that `sshare` shows, given to the associations that it belongs to."""

from msgspec.structs import replace

from scheduler.formats.nodes.statement import Statement
from scheduler.formats.report import Report
from scheduler.model.slurm.config import ROOT, Association
from scheduler.model.slurm.notation import PARENT

Associations = dict[tuple[str, str, str], Association]  # By account, user and partition.
_ADVICE = "sshare -a -m -P"


class Usage:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._rows: dict[tuple[str, str], list[Association]] = {}
        self._tables: dict[tuple[str, str], object] = {}
        self._unplaced: set[tuple[str, str]] = set()  # From a table with no column of partitions.

    def add(self, row: Association, statement: Statement) -> None:
        key, table = (row.account, row.user), (statement.document, statement.keys["table"])
        if self._tables.setdefault(key, table) != table:
            self._report.note("Of usage that is listed more than once, the last entry was used")
            self._tables[key], self._rows[key] = table, []
        self._rows.setdefault(key, []).append(row)
        (self._unplaced.discard if "partition" in statement.keys else self._unplaced.add)(key)

    def joined(self, associations: Associations) -> Associations:
        """Without a dump, sshare gives the tree and the shares too."""
        found = dict(associations)
        listed: dict[tuple[str, str], list[Association]] = {}
        for each in associations.values():
            listed.setdefault((each.account, each.user), []).append(each)
        for key, rows in self._rows.items():
            if key == (ROOT, ""):
                continue
            for row in self._placed(rows, listed.get(key, [])) if key in self._unplaced else rows:
                own = found.get((*key, row.partition)) or replace(row, usage=0)
                found[*key, row.partition] = replace(own, usage=own.usage + row.usage * bool(row.user))
        every = [row for rows in self._rows.values() for row in rows]
        # Each figure is cut to a whole number.
        of_users = sum(row.usage + 1 for row in every if row.user)
        if of_users < 0.99 * max((row.usage for row in every), default=0):
            self._report.note(f"Usage that belongs to no listed user was left out; {_ADVICE} lists all users")
        return found

    def _placed(self, rows: list[Association], listed: list[Association]) -> list[Association]:
        """A user has a row for each partition with an association of its own. Only the shares tell which."""
        partitions = {each.get("Fairshare"): each.partition for each in listed}
        shares = [row.get("Fairshare") for row in rows]
        if len(partitions) == len(listed) and sorted(partitions) == sorted(shares):
            return [replace(row, partition=partitions[own]) for row, own in zip(rows, shares, strict=True)]
        if len(rows) > 1 or len(listed) > 1:
            self._report.note(
                f"Which partition a user's usage belongs to is not shown, so it was guessed; give {_ADVICE}"
            )
        if len(rows) == len(listed):
            return [replace(row, partition=own.partition) for row, own in zip(rows, listed, strict=True)]
        total = {"Fairshare": str(sum(shares))} if rows[1:] and PARENT not in shares else rows[0].settings
        partition = min((each.partition for each in listed), default="")
        return [replace(row, partition=partition, settings=total) for row in rows]
