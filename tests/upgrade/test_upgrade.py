"""Each released version's data folder must open in every later one. Never make an archive again to pass these."""

import json
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.processes import vibes
from tests.upgrade.reading import read

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))
PRESENT = Path(__file__).with_name(f"{version('vibes')}.zip")


def unpack(path, folder):
    shutil.unpack_archive(path, folder)
    return json.loads((folder / "held.json").read_text())


def less_additions(now, then):
    """A later version may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: less_additions(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(less_additions, now, then))
    return now


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_an_earlier_data_folder_is_migrated_and_found_whole(archive, tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.chdir(Path(__file__).parents[2])
    then = unpack(archive, tmp_path)
    assert all(then["held"].values())
    now = read(tmp_path, then["key"])
    assert less_additions(now, then["held"]) == then["held"]
    assert (now["credentials"][0]["password"], now["passwords_work"]) == ("päss", [True])


def test_a_database_that_a_newer_version_has_upgraded_is_refused(tmp_path):
    unpack(PRESENT, tmp_path)
    with closing(sqlite3.connect(tmp_path / "data" / "vibes.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('events', '9999_x', '2100-01-01')")
    with vibes("serve", "--port", "0", folder=tmp_path, DATABASE_URL="") as server:
        assert server.process.wait() == 1
    (line,) = server.output.splitlines()
    assert "A newer VIBES has upgraded this database (events.9999_x)" in line
