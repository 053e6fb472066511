"""The tree of associations, with those that only jobs name."""

from typing import Any

from scheduler.model.slurm.config import ROOT, Association, Slurm


class Accounts:
    def __init__(self, config: Slurm) -> None:
        self._accounts = {ROOT: Association(ROOT)}
        self._users: dict[tuple[str, str, str], Association] = {}
        self._defaults: dict[str, str] = {}
        for each in config.associations:
            if each.user:
                self._users[each.account, each.user, each.partition] = each
                self._defaults.setdefault(each.user, each.account)
            else:
                self._accounts[each.account] = each

    def line(self, user: str, account: str, partition: str = "") -> list[Association]:
        """A job's association, and the accounts above it. One that is not listed has one share."""
        account = account or self._defaults.get(user, ROOT)
        own = self._users.get((account, user, partition)) or self._users.get((account, user, ""))
        return [own or Association(account, user or "?"), *self.upward(account)]

    def upward(self, account: str) -> list[Association]:
        found = [self._accounts.get(account) or Association(account)]
        return found if account == ROOT else found + self.upward(found[0].parent or ROOT)


def inherited(line: list[Association], name: str) -> Any:
    """From the nearest association that sets it."""
    return next((each for each in line if name in each.settings), line[0]).get(name)
