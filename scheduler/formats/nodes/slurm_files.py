"""Which of Slurm's files describe one site together."""

import posixpath
from copy import copy
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from scheduler.formats.batch import Batch
from scheduler.formats.limits import MAX_DEPTH, MAX_LINES
from scheduler.formats.nodes.statement import Statement
from scheduler.formats.report import Report
from scheduler.formats.source import Document, base_name
from scheduler.model.errors import InputError
from scheduler.model.limits import within

_FORMATS = ("slurm-nodes", "sinfo", "scontrol-json", "sacctmgr-dump", "slurm-table")
_MOST_INCLUDES = 1000


@dataclass(eq=False)
class Config:
    """A file, with what it includes in the place of each Include."""

    documents: list[Document]  # Its own comes first.
    statements: list[Statement] = field(default_factory=list)
    missing: list[tuple[Statement, str]] = field(default_factory=list)  # Each Include that failed, and why.

    def of_kind(self, *kinds: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind in kinds]


class _Files:
    """Each of Slurm's files in one read, parsed once."""

    def __init__(self, batch: Batch) -> None:
        self.reports: dict[Document, Report] = {}
        self._parsed: dict[Document, list[Statement]] = {}
        # `find` takes what it finds, and it is not yet known for which site.
        trial = copy(batch)
        trial.used = set()
        trial.begin()
        configs: list[Config] = []
        included: set[Document] = set()
        for document in [d for d, format in batch.formats.items() if format.name in _FORMATS]:
            if document not in included:
                configs.append(config := Config([document]))
                self._add(config, (document,), trial)
                included.update(config.documents[1:])
        configs = [config for config in configs if config.documents[0] not in included]
        self.mains = [config for config in configs if _lists_nodes(config)]
        self.others = [config for config in configs if not _lists_nodes(config)]

    def _add(self, config: Config, path: tuple[Document, ...], batch: Batch) -> None:
        document = path[-1]
        with batch.inside(document):
            if document not in self._parsed:
                self.reports[document] = Report()
                format = batch.formats[document]
                self._parsed[document] = format.load().statements(document, self.reports[document])
            within("the depth of includes", len(path), 0, MAX_DEPTH)
            within("the number of includes", len(config.documents) + len(config.missing), 0, _MOST_INCLUDES)
            within("the number of lines", len(config.statements), 0, MAX_LINES)
        for statement in self._parsed[document]:
            if statement.kind != "include":
                config.statements.append(statement)
            elif inner := _included(statement, config, path, batch):
                config.documents.append(inner)
                self._add(config, (*path, inner), batch)


def _included(
    include: Statement, config: Config, path: tuple[Document, ...], batch: Batch
) -> Document | None:
    name = include.keys["include"]
    if "%c" in name:
        named = (each.keys["clustername"] for each in config.statements if "clustername" in each.keys)
        name = name.replace("%c", next(named, "%c").lower())
    try:
        found = batch.find(name, path[0])  # Slurm looks beside the main file, however deep the Include.
    except InputError as error:
        stray = any(base_name(each.name) == base_name(name) for each in batch.strays)
        cause = "it is not Slurm's" if stray else error.cause.removeprefix(f"it needs {name}").lstrip(":, ")
    else:
        if found not in path and batch.formats[found].name in _FORMATS:
            return found
        cause = "the only file of that name includes it" if found in path else "it is not Slurm's"
    within("the number of includes", len(config.missing), 0, _MOST_INCLUDES)
    config.missing.append((include, cause.removeprefix("and ")))
    return None


def _lists_nodes(config: Config) -> bool:
    return any(each.keys["nodename"].upper() != "DEFAULT" for each in config.of_kind("nodename"))


_FILES = WeakKeyDictionary[Batch, _Files]()


def gather(document: Document, batch: Batch) -> list[Config]:
    """Take the files of the site that this one is part of. The one that lists the nodes, if any, is first."""
    files = _FILES.get(batch) or _FILES.setdefault(batch, _Files(batch))
    folders = {_folder(main) for main in files.mains}

    def beside(main: Config) -> list[Config]:
        """A file with no nodes goes with those in its folder, or else with all."""
        return [
            each for each in files.others if _folder(each) == _folder(main) or _folder(each) not in folders
        ]

    sites = ([main, *beside(main)] for main in files.mains)
    alone = [config for config in files.others if document in config.documents]
    site = next((site for site in sites if any(document in each.documents for each in site)), alone)
    documents = list(dict.fromkeys(document for config in site for document in config.documents))
    for each in documents:
        if len(documents) > 1:
            batch.report.include(files.reports[each], base_name(each.name))
        else:
            batch.report = files.reports[each]
        batch.take(each)
    return site


def _folder(config: Config) -> str:
    return posixpath.dirname(config.documents[0].name.replace("\\", "/"))
