"""Usage with its decay, and the fair-share factor that follows from it: Fair Tree, or the classic formula."""

from datetime import UTC, datetime, timedelta
from math import inf, log
from typing import Final

from scheduler.engine.clock import Time, seconds
from scheduler.engine.recorder import Recorder
from scheduler.model.slurm.accounts import Accounts
from scheduler.model.slurm.config import ROOT, Association, Slurm
from scheduler.model.slurm.notation import PARENT

_HALF_LIVES: Final = 100.0  # After so many, the amounts are brought back to size.
_TIE: Final = 1 + 1e-9


class Share:
    """An association in the tree."""

    def __init__(self, association: Association, parent: "Share | None") -> None:
        self.account, self.user, self.parent = association.account, association.user, parent
        self.shares: int = association.get("Fairshare")
        self.children: list[Share] = []
        self.divided = 0  # Its children's shares.
        self.users = 0  # At and below it.
        self.usage = 0.0
        # Of a user: its running jobs' billing, and what they have used that is not yet counted.
        self.jobs = 0
        self.rate = self.owed = self.since_s = 0.0
        # Of the latest calculation.
        self.period = -1
        self.factor = 0.0
        self.ahead = 0  # How many users rank above all of its own.
        self.tied: list[Share] = []  # The accounts whose children are ranked together with its own.

    def portion(self) -> float:
        """Its part of the shares of its siblings."""
        parent = self.parent
        return self.shares / parent.divided if parent is not None and parent.divided else 0.0

    def level(self) -> float:
        parent = self.parent
        if self.shares == 0:
            return 0.0
        if self.shares == PARENT or parent is None or self.usage <= 0:
            return inf
        return self.shares * parent.usage / (parent.divided * self.usage)


class FairShare:
    """Rather than old usage shrinking, new usage counts ever more, so only running jobs cause work."""

    def __init__(
        self, config: Slurm, members: list[tuple[str, str, str]], first: Time, epoch_s: float
    ) -> None:
        """`members` are the user, account and partition of all jobs."""
        self.accounts = Accounts(config)
        self._half_life_s: float = config.get("PriorityDecayHalfLife") or inf
        flags = config.get("PriorityFlags")
        self._oblivious = "depth_oblivious" in flags
        self._classic = self._oblivious or "no_fair_tree" in flags
        self._dampening: int = config.get("FairShareDampeningFactor")
        self._resets: str = config.get("PriorityUsageResetPeriod")
        self._epoch_s, self._origin_s = epoch_s, seconds(first)
        self._term = self._term_of(self._origin_s)
        self._root = Share(Association(ROOT), None)
        self._root.tied = [self._root]
        self._shares = {(ROOT, "", ""): self._root}
        self._active: dict[Share, None] = {}
        self._period = 0
        for each in config.associations:
            above = self.accounts.upward(each.account)
            share = self.of([each, *above] if each.user else above)
            self._add(share, each.usage if each.user else 0.0)
        self._members = list(dict.fromkeys([self.of(self.accounts.line(*member)) for member in members]))

    def of(self, line: list[Association]) -> Share:
        """The first of a line of associations that ends in the root."""
        own = line[0]
        share = self._shares.get((own.account, own.user, own.partition))
        if share is not None:
            return share
        parent = self.of(line[1:])
        if not own.user and own.get("Fairshare") == PARENT:  # Its children count as its parent's.
            share = parent
        else:
            share = Share(own, parent)
            parent.children.append(share)
            parent.divided += max(0, share.shares)
            above: Share | None = share if own.user else None
            while above is not None:
                above.users += 1
                above = above.parent
        self._shares[own.account, own.user, own.partition] = share
        return share

    def run(self, share: Share, billing: float, jobs: int, now: Time) -> None:
        """A job starts (1) or stops (-1)."""
        self._rescale(seconds(now))
        self._accrue(share, seconds(now))
        share.jobs += jobs
        share.rate = share.rate + jobs * billing if share.jobs else 0.0
        self._active[share] = None

    def calculate(self, time: Time) -> None:
        """Count what was used until then. The factors hold until the next call."""
        time_s = seconds(time)
        self._rescale(time_s)
        self._period += 1
        if self._resets not in ("NONE", "NOW") and (term := self._term_of(time_s)) != self._term:
            self._term = term
            for share in self._shares.values():
                share.usage = share.owed = 0.0
                share.since_s = max(share.since_s, term - self._epoch_s)
        for share in list(self._active):
            self._accrue(share, time_s)
            self._add(share, share.owed)
            share.owed = 0.0
            if not share.jobs:
                del self._active[share]

    def _term_of(self, time_s: float) -> float:
        """The Unix time of the latest reset."""
        day = datetime.fromtimestamp(self._epoch_s + time_s, UTC).replace(
            hour=0, minute=0, second=0, microsecond=0
        )
        if months := {"MONTHLY": 1, "QUARTERLY": 3, "YEARLY": 12}.get(self._resets):
            day = day.replace(day=1, month=day.month - (day.month - 1) % months)
        return (day - timedelta(days=day.isoweekday() % 7 if self._resets == "WEEKLY" else 0)).timestamp()

    def _add(self, share: Share, amount: float) -> None:
        above: Share | None = share
        while above is not None:
            above.usage += amount
            above = above.parent

    def _accrue(self, share: Share, time_s: float) -> None:
        if share.rate and time_s > share.since_s:
            half_life_s, worth = self._half_life_s, time_s - share.since_s
            if half_life_s != inf:
                start, end = ((each - self._origin_s) / half_life_s for each in (share.since_s, time_s))
                worth = (2.0**end - 2.0**start) * half_life_s / log(2)
            share.owed += share.rate * worth
        share.since_s = max(share.since_s, time_s)

    def _rescale(self, time_s: float) -> None:
        half_lives = (time_s - self._origin_s) / self._half_life_s
        if half_lives > _HALF_LIVES:
            self._origin_s = time_s
            for share in set(self._shares.values()):
                share.usage *= 2.0**-half_lives
                share.owed *= 2.0**-half_lives

    def factor(self, share: Share) -> float:
        if share.period != self._period and share.parent is not None:
            share.period = self._period
            if self._classic:
                share.factor = 2.0 ** (-self._ratio(share) / self._dampening)
            else:
                self._rank(share, share.parent)
        return share.factor

    def _rank(self, share: Share, parent: Share) -> None:
        """Counts the users that a walk of the tree would meet first, without making the walk."""
        self.factor(parent)
        level, ahead, tied = share.level(), parent.ahead, []
        for account in parent.tied:
            for other in account.children:
                own = other.level()
                if own > level * _TIE:
                    ahead += other.users
                elif own * _TIE >= level and not (other.user or share.user):
                    tied.append(other)
        share.ahead, share.tied = ahead, tied
        share.factor = (self._root.users - ahead) / self._root.users

    def _ratio(self, share: Share) -> float:
        """Effective usage over normalised shares."""
        while share.shares == PARENT and share.parent is not None:
            share = share.parent
        parent, total = share.parent, self._root.usage
        if parent is None or not total:
            return float(bool(total))
        normalised, above = share.portion(), parent
        while above.parent is not None:
            normalised, above = normalised * above.portion(), above.parent
        if not normalised:
            return inf
        own = share.usage / total / normalised
        if parent.parent is None:
            return own
        outer = self._ratio(parent)
        if not self._oblivious:
            return own * (1 - share.portion()) + outer
        if not (own and outer):
            return 0.0
        local = 1 / share.level()
        power = 1.0 if log(outer) * log(local) > 0 else 1 / (1 + (5 * log(outer)) ** 2)
        return outer * float(local**power)

    def sample(self, time: Time, recorder: Recorder) -> None:
        total = self._root.usage or 1.0
        for share in self._members:
            recorder.shares.append(
                (seconds(time), share.account, share.user, share.usage / total, self.factor(share))
            )
