import gzip
import io
import tarfile

import pytest

from scheduler.formats import read, unpacking
from scheduler.formats.unpacking import Unpacker
from tests.formats import slurm_files as f
from tests.formats.clusters import account, sacct
from tests.formats.samples import noted, one, refusal, sources, tarred, zipped

LOG = sacct(account(1))
FILES = {"c/sacct.txt": LOG, "c/slurm.conf": f.CONF, "c/accounts.cfg": f.DUMP, "c/qos.txt": f.QOS}
GZIPPED = {f"{name}.gz": gzip.compress(text.encode()) for name, text in FILES.items()}


def special(kind, target=""):
    member = tarfile.TarInfo()
    member.type, member.linkname = kind, target
    return member


def models(files):
    return [imported.model for imported in read(sources(files))]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.tar", tarred(FILES, "w")),
        ("a.tar.gz", tarred(FILES)),
        ("a.tgz", tarred({"./": special(tarfile.DIRTYPE)} | {f"./{n}": text for n, text in FILES.items()})),
        ("gzips.tar.gz", tarred(GZIPPED)),
        ("a.zip", zipped({"a.tar.gz": tarred(FILES)})),
        ("macos.tgz", tarred({"c/._slurm.conf": b"\0\5\26\7", "c/.DS_Store": b"\0\0\0\1"} | FILES)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_gives_what_its_files_give(name, data):
    assert models({name: data}) == models(FILES)
    assert not any(noted(imported, "in the archive") for imported in read(sources({name: data})))


def test_an_empty_file_is_reported_and_an_error_names_its_member():
    assert noted(one({"a.tgz": tarred({"conf": f.CONF, "events": ""})}), "events in the archive")
    error = refusal({"a.tgz": tarred({"conf": f.CONF, "qos": f.QOS.replace("|10|", "|x|")})})
    assert (error.file, error.line) == ("a.tgz/qos", 2)


def test_an_archive_that_is_cut_anywhere_is_refused():
    plain, packed = tarred(FILES, "w"), tarred(FILES)
    for data in [plain[:end] for end in range(384, len(plain.rstrip(b"\0")), 128)] + [packed[:-9]]:
        assert "damaged or cut short" in refusal(data).cause, len(data)


def test_a_second_name_of_a_file_is_followed():
    files = {"conf": "Include nodes.conf\n", "x": f.NODES, "nodes.conf": special(tarfile.LNKTYPE, "x")}
    assert {site.nodes for site in models({"a.tgz": tarred(files)})} == {2}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"conf": special(tarfile.SYMTYPE, "elsewhere.conf")}, "tar -h"),
        ({"conf": special(tarfile.LNKTYPE, "missing")}, "tar -h"),
        ({"pipe": special(tarfile.FIFOTYPE)}, "tar -h"),
        ({"../conf": f.CONF}, "outside itself"),
        ({"/conf": f.CONF}, "outside itself"),
        ({"b.tgz": tarred(GZIPPED)}, "nested too deeply"),
        ({"notes": "hello\n"}, "no file of a known format"),
    ],
)
def test_refusals(files, words):
    assert words in refusal(tarred(files)).cause


def test_limits_on_members_and_on_size(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_MEMBERS", 3)
    assert "more than 3 files" in refusal(tarred(FILES)).cause
    monkeypatch.setattr(unpacking, "MAX_MEMBERS", 100)
    monkeypatch.setattr(unpacking, "FREE_BYTES", 1 << 20)
    blank = b"\n" * (2 << 20)
    links = {str(number): special(tarfile.LNKTYPE, "a") for number in range(20)}
    for files in ({"a": blank}, {"a.gz": gzip.compress(blank)}, {"a": blank[:100_000]} | links):
        assert "unpacks to more than" in refusal(tarred(files)).cause


def test_the_size_of_a_long_archive_is_told_from_its_beginning():
    cut = tarred({"a": "".join(f"{number}\n" for number in range(100_000))})[:-1000]
    assert Unpacker().size("a.tgz", io.BytesIO(cut), 20_000) == 20_000
    assert Unpacker().size("a.tgz", io.BytesIO(tarred(GZIPPED)), 20_000) == sum(map(len, FILES.values()))
