import json
import stat
from zipfile import ZipFile

import pytest

from dashboard import records
from dashboard.library.models import Item
from dashboard.operations import backup
from scheduler.model.version import __version__
from tests.dashboard_actions import ask, run_of, stored, work
from tests.operations.keeping import KEPT
from tests.processes import Server, rackcast, refusal
from tests.visitor import Visitor


def succeed(*arguments, **variables):
    done = rackcast(*arguments, **variables)
    assert done.returncode == 0, done.stderr


def rows_of(path):
    with ZipFile(path) as archive:
        return sorted(json.dumps(json.loads(line), sort_keys=True) for line in archive.open(backup.ROWS))


def move_while_serving(tmp_path, source, target):
    file = tmp_path / "backup.zip"
    with Server(tmp_path / "old", **source) as old:
        visitor = Visitor(old)
        workload = visitor.upload()
        visitor.check(first := visitor.start(workload, 1), 1)
        runs = {first: 1} | {visitor.start(workload, nodes): nodes for nodes in range(2, 5)}
        succeed("backup", file, "--data", old.data, **source)
        assert "never overwrites" in refusal("restore", file, "--data", old.data, **source)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    new = Server(tmp_path / "new", **target)
    succeed("restore", file, "--data", new.data, **target)
    with new:
        visitor.url = new.url  # Its session and its token still count.
        assert visitor.get(f"/runs/{first}/").ok
        for run, nodes in (runs | {visitor.start(visitor.upload(), 9): 9}).items():
            visitor.check(run, nodes)


def test_from_sqlite_and_a_folder_to_postgresql_and_a_bucket(tmp_path, postgresql, s3):
    move_while_serving(tmp_path, {}, {"RACKCAST_DATABASE_URL": postgresql.new_database(), **s3.new_bucket()})


def test_from_postgresql_and_a_bucket_to_sqlite_and_a_folder(tmp_path, postgresql, s3):
    move_while_serving(tmp_path, {"RACKCAST_DATABASE_URL": postgresql.new_database(), **s3.new_bucket()}, {})


def test_what_is_deleted_in_mid_backup_is_not_half_in_it(transactional_db, web, tmp_path, monkeypatch):
    kept, doomed = work(run_of(ask(web, stored(web)))), stored(web, "doomed.swf").latest
    read = records.read_file

    def delete_meanwhile(folder, name):
        data = read(folder, name)
        if folder == doomed.folder:
            Item.objects.filter(pk=doomed.item_id).delete()
            records.delete_folder(folder)
        return data

    monkeypatch.setattr(records, "read_file", delete_meanwhile)
    assert backup.write(tmp_path / "backup.zip") == (2, [])
    with ZipFile(tmp_path / "backup.zip") as archive:
        assert json.loads(archive.read(backup.MANIFEST))["folders"] == [
            kept.workload.folder,
            kept.result_folder,
        ]
        assert doomed.pk.encode() not in archive.read(backup.ROWS)


def test_files_that_storage_has_lost_are_named(transactional_db, web, tmp_path):
    folder = stored(web).latest.folder
    records.delete_folder(folder)
    assert backup.write(tmp_path / "backup.zip") == (0, [folder])


def test_a_backup_that_fails_leaves_the_last_one(transactional_db, web, tmp_path, monkeypatch):
    def broken(folder, name):
        raise OSError(5, "Input/output error")

    stored(web)
    (folder := tmp_path / "backups").mkdir()
    (last := folder / "backup.zip").write_text("yesterday's")
    monkeypatch.setattr(records, "read_file", broken)
    with pytest.raises(OSError, match="Input/output"):
        backup.write(last)
    assert (list(folder.iterdir()), last.read_text()) == ([last], "yesterday's")


def test_backups_know_each_model_that_has_files():
    from django.apps import apps

    assert {model._meta.label for model in apps.get_models() if hasattr(model, "folder")} == {
        "library.Upload",
        "library.Version",
        "runs.Run",
    }


def test_a_damaged_or_later_backup_is_refused_and_a_sound_one_still_fits(tmp_path):
    sound, data = KEPT / __version__ / "backup.zip", tmp_path / "data"
    (cut := tmp_path / "cut.zip").write_bytes(sound.read_bytes()[:-1000])
    assert "damaged" in refusal("restore", cut, "--data", data)

    def changed(name, change):
        with ZipFile(sound) as old, ZipFile(tmp_path / "changed.zip", "w") as new:
            for member in old.namelist():
                new.writestr(member, change(old.read(member)) if member == name else old.read(member))
        return new.filename

    later = {"rackcast_backup": backup.FORMAT + 1, "rackcast_version": "99.0"}
    file = changed(backup.MANIFEST, lambda text: json.dumps(json.loads(text) | later))
    assert "needs Rackcast 99.0" in refusal("restore", file, "--data", data)
    assert "damaged" in refusal("restore", changed(backup.ROWS, lambda text: text[:-20]), "--data", data)
    succeed("restore", sound, "--data", data)


def test_every_value_survives_postgresql(tmp_path, postgresql):
    first, again = KEPT / __version__ / "backup.zip", tmp_path / "again.zip"
    database = postgresql.new_database()
    succeed("restore", first, "--data", tmp_path, RACKCAST_DATABASE_URL=database)
    succeed("backup", again, "--data", tmp_path, RACKCAST_DATABASE_URL=database)
    assert rows_of(first)
    assert rows_of(again) == rows_of(first)
