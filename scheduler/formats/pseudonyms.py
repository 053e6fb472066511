"""Workloads, settings and texts that no longer say who ran what."""

import dataclasses
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from scheduler.formats import json_format
from scheduler.formats.reading import Imported
from scheduler.formats.source import Source
from scheduler.hardware.parts import with_parts
from scheduler.model.site import Site
from scheduler.model.slurm.changes import is_slurms
from scheduler.model.slurm.config import ROOT, Slurm
from scheduler.model.slurm.notation import names as listed
from scheduler.model.workload import Job, Workload

if TYPE_CHECKING:
    import polars as pl

    from scheduler.model.log import Log

STEMS = {"user": "user", "group": "group", "account": "account", "name": "job"}
_CREDENTIAL = re.compile(r"(?<![^\W_])(user|group|account)(\s*:\s*)([^\s=,;]+)", re.I)
_OWNED = re.compile(r"\s*(user|account)\s*:\s*(\S+)\.(\w+)\s*", re.I)  # The name of one of Slurm's settings.
_RESERVATION = re.compile(r"(?<=reservation=)\S+")
_PIECE = re.compile(r"[^\W_]+|.", re.S)
_MOST_PIECES = 24  # Words and signs in a name that is looked for in a text.
_NOTE = (
    "Users, groups, accounts and job names were replaced by pseudonyms. Job ids, queues, QoS and node names "
    "are as they were. The description, command lines, extra data and the original file were not kept."
)


class Pseudonyms:
    """Names are numbered as they appear, so nothing leads back to them.

    A person's pseudonym ends in a mark that follows from `origin`, so two numberings share none.
    """

    def __init__(
        self,
        origin: bytes,
        workloads: Iterable[Workload],
        settings: Iterable[Mapping[str, Any]] = (),
        sites: Iterable[Site] = (),
    ) -> None:
        self._mark = hashlib.sha256(origin).hexdigest()[:4]
        self.names: dict[str, dict[str, str]] = {field: {} for field in STEMS}
        settings, sites = list(settings), list(sites)
        for workload in workloads:
            sites += [workload.site] if workload.site else []
            settings.append(workload.settings)
            for field in STEMS:
                self._add(field, dict.fromkeys(getattr(job, field) for job in workload.jobs))
        for kind, _, name in (
            found for each in settings for found in _CREDENTIAL.findall(" ".join(_texts(each)))
        ):
            self._add(kind.lower(), [name] * (name != "*"))
        for site in sites:
            self.site(site)

    def _add(self, field: str, names: Iterable[str]) -> None:
        known, mark = self.names[field], f"-{self._mark}" * (field != "name")
        for name in names:
            if name and name not in known:
                top = field == "account" and name == ROOT  # Slurm's, which is the same everywhere.
                known[name] = name if top else f"{STEMS[field]}{len(known) + 1}{mark}"

    @cached_property
    def _words(self) -> dict[str, str]:
        """Numbers and the shortest names would be found in any text, and tell nothing there."""
        return {
            name.casefold(): pseudonym
            for field in reversed(STEMS)
            for name, pseudonym in self.names[field].items()
            if len(name) > 1 + (field == "name") and any(map(str.isalpha, name))
        }

    def hides(self, text: str) -> bool:
        """Whether this is part of any name."""
        return any(text.casefold() in name.casefold() for names in self.names.values() for name in names)

    def in_rules(self, text: str) -> str:
        """For text of our own making, where a name stands only as in `user:name`."""
        return _CREDENTIAL.sub(self._credential, text)

    def _credential(self, found: re.Match[str]) -> str:
        kind, colon, name = found.groups()
        known, bare = self.names[kind.lower()], name.rstrip(".)")
        if name in known or bare in known:
            return kind + colon + (known.get(name) or known[bare] + name.removeprefix(bare))
        return found[0] if name == "*" or colon != ":" else f"{kind}:…"  # A title may have cut it short.

    def in_prose(self, text: str) -> str:
        """For what people wrote, where any word may be a name."""
        parts, at = [], 0
        for found in _CREDENTIAL.finditer(text):
            if (credential := self._credential(found)) != found[0]:
                parts += [self._in_words(text[at : found.start()]), credential]
                at = found.end()
        return "".join([*parts, self._in_words(text[at:])])

    def _in_words(self, text: str) -> str:
        pieces, done, at = _PIECE.findall(text), [], 0
        while at < len(pieces):
            ends = range(min(len(pieces), at + _MOST_PIECES), at, -1)
            names = ((end, self._words.get("".join(pieces[at:end]).casefold())) for end in ends)
            at, piece = next(((end, name) for end, name in names if name), (at + 1, pieces[at]))
            done.append(piece)
        return "".join(done)

    def settings(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """A plug-in's own options may name people in any way."""
        from scheduler.model.settings import Settings  # Reading a file does without pydantic and numpy.

        def hidden(value: Any, prose: bool) -> Any:
            if isinstance(value, str):
                return self.in_prose(value) if prose else self.in_rules(value)
            if isinstance(value, Mapping):
                return {hidden(key, prose): hidden(each, prose) for key, each in value.items()}
            return [hidden(each, prose) for each in value] if isinstance(value, list | tuple) else value

        def pair(name: str, value: Any, own: bool) -> tuple[str, Any]:
            if not is_slurms(name):
                return name, hidden(value, not own)
            if found := _OWNED.fullmatch(name):
                name = f"{found[1].lower()}:{self.names[found[1].lower()].get(found[2], '…')}.{found[3]}"
            return name, self._accounts(str(value)) if name.lower().endswith("accounts") else value

        return dict(
            (name, dict(pair(key, each, False) for key, each in value.items()))
            if name == "options" and isinstance(value, Mapping)
            else pair(name, value, name in Settings.model_fields)
            for name, value in values.items()
        )

    def workload(self, workload: Workload) -> Workload:
        def renamed(job: Job) -> Job:
            names: dict[str, Any] = {field: self.names[field].get(getattr(job, field), "") for field in STEMS}
            image = job.image and replace(job.image, id=self.in_prose(job.image.id))
            options = job.options and _RESERVATION.sub(lambda found: self.in_prose(found[0]), job.options)
            return replace(job, extra=None, image=image, options=options, **names)

        return Workload(
            tuple(map(renamed, workload.jobs)),
            name=self.in_prose(workload.name),
            epoch_s=workload.epoch_s,
            site=workload.site and self.site(workload.site),
            settings=self.settings(workload.settings),
            left_out=workload.left_out,
        )

    def learn(self, jobs: "pl.DataFrame") -> None:
        for field in STEMS:
            self._add(field, jobs[field].drop_nulls().unique(maintain_order=True))
        self.__dict__.pop("_words", None)

    def log(self, log: "Log") -> "Log":
        """Without the command lines and other fields that may hold anything."""
        import polars as pl

        rows = log.rows(without=("submit_line", "other"))
        self.learn(rows)  # Jobs that never ran have names too.
        new = {field: self.names[field] for field in STEMS}
        for field in ("constraints", "reservation", "dependency", "options", "file"):
            new[field] = {text: self.in_prose(text) for text in rows[field].drop_nulls().unique()}
        hidden = (
            pl.col(field).cast(str).replace_strict(texts, default=None, return_dtype=pl.String)
            for field, texts in new.items()
        )
        return type(log).of(rows.with_columns(each.cast(pl.Categorical) for each in hidden), log.begin_s)

    def site(self, site: Site) -> Site:
        """Even a list of nodes can say who drained one, and why."""
        site = with_parts(site, lambda part: replace(part, extra=None))
        slurm = site.slurm and self._slurm(site.slurm)
        return replace(site, name=self.in_prose(site.name), description="", extra=None, slurm=slurm)

    def _of(self, field: str, name: str) -> str:
        """A minus in front, which keeps someone out, stays."""
        bare = name.removeprefix("-")
        if bare not in self.names[field]:
            self._add(field, [bare])
            self.__dict__.pop("_words", None)
        return name.removesuffix(bare) + self.names[field].get(bare, "")

    def _accounts(self, text: str) -> str:
        return ",".join(name if name.upper() == "ALL" else self._of("account", name) for name in listed(text))

    def _slurm(self, config: Slurm) -> Slurm:
        associations = tuple(
            replace(
                each,
                account=self._of("account", each.account),
                user=self._of("user", each.user),
                parent=self._of("account", each.parent),
            )
            for each in config.associations
        )
        partitions = {
            partition: {
                name: self._accounts(text) if name.endswith("Accounts") else text
                for name, text in own.items()
            }
            for partition, own in config.partitions.items()
        }
        reservations = tuple(
            replace(
                each,
                users=tuple(self._of("user", name) for name in each.users),
                accounts=tuple(self._of("account", name) for name in each.accounts),
                name=self.in_prose(each.name),
            )
            for each in config.reservations
        )
        return replace(config, associations=associations, partitions=partitions, reservations=reservations)


def _texts(value: Any) -> list[str]:
    inner = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    return [value] if isinstance(value, str) else [text for each in inner for text in _texts(each)]


def with_pseudonyms(imports: Sequence[Imported]) -> list[Imported]:
    """All that is read together has one numbering."""
    origin = b"".join(hashlib.sha256(source.data).digest() for each in imports for source in each.sources)
    models = [each.model for each in imports]
    workloads, sites = (
        [m for m in models if isinstance(m, Workload)],
        [m for m in models if isinstance(m, Site)],
    )
    names = Pseudonyms(origin, workloads, sites=sites)

    def hidden(imported: Imported) -> Imported:
        model, notes = imported.model, imported.notes
        if isinstance(model, Workload):
            model, notes = names.workload(model), [*notes, _NOTE]
        elif isinstance(model, Site):
            model = names.site(model)
        sources = [Source(f"{imported.kind}.json", json_format.dumps(model))]
        name, log = names.in_prose(imported.name), imported.log and names.log(imported.log)
        return dataclasses.replace(imported, name=name, model=model, notes=notes, sources=sources, log=log)

    return list(map(hidden, imports))
