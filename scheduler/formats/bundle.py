"""A run's inputs, settings and version in one zip, from which any installation can repeat it."""

import io
import zipfile

import msgspec
from msgspec.structs import replace

from scheduler.formats import json_format
from scheduler.formats.batch import Batch
from scheduler.formats.source import Document
from scheduler.model.errors import InputError
from scheduler.model.site import Site
from scheduler.model.tariff import Tariff
from scheduler.model.version import __version__
from scheduler.model.workload import Workload

VERSION = 1


class _Header(msgspec.Struct):
    rackcast_bundle: int


class _Manifest(_Header, forbid_unknown_fields=True):
    version: str
    settings: dict[str, str | float | int | bool | None]


def pack(
    workload: Workload,
    site: Site,
    tariff: Tariff | None,
    settings: dict[str, str | float | bool | None],
    version: str,
) -> bytes:
    """`settings` name the policy, and whatever differs from its preset."""
    models = {"workload.json": replace(workload, settings={}), "site.json": site, "tariff.json": tariff}
    files = {name: json_format.dumps(model) for name, model in models.items() if model}
    manifest = msgspec.json.encode(_Manifest(VERSION, version, settings))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in {"bundle.json": msgspec.json.format(manifest) + b"\n", **files}.items():
            # Undated, so that the same run always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def read(document: Document, batch: Batch) -> Workload:
    """The workload, naming the settings. The site and the tariff are imports of their own."""
    data = document.text.encode()
    if (found := json_format.decoded(data, _Header).rackcast_bundle) != VERSION:
        raise InputError(f"the bundle has format {found}; this Rackcast reads format {VERSION}", line=1)
    manifest = json_format.decoded(data, _Manifest)
    if manifest.version != __version__:
        batch.report.note(
            f"The bundle's run was made by Rackcast {manifest.version}, and this is {__version__}, "
            "so the result may differ"
        )
    inner = batch.find("workload.json", document)
    with batch.inside(inner):
        workload = json_format.read(inner, batch)
        if not isinstance(workload, Workload):
            raise InputError("this is not a workload")
    return replace(workload, settings=manifest.settings)
