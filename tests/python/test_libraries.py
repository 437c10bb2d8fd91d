"""Writes with a library, erases with forgetctl, and reads with the library."""

import json
import sqlite3
import subprocess
from pathlib import Path

import pytest

import libraries


def forgetctl(line):
    return json.loads(subprocess.check_output(["forgetctl", "--json", *line.split()]))


def files_with(text):
    """Another process reads them: closing a file here would drop the library's locks."""
    found = subprocess.run(["grep", "-rlaF", text, "."], capture_output=True, text=True, check=False)
    assert found.returncode in (0, 1), found.stderr
    return found.stdout.split()


def said(user, number):
    return f"{user} said {number} " * (900 if number % 10 == 0 else 9)


@pytest.mark.parametrize("kind", libraries.ALL)
def test_a_library_goes_on_after_an_erasure_from_its_open_file(kind):
    library = kind()
    for number in range(60):
        for user in ["usr_42", "usr_7"]:
            library.write(user, number, said(user, number))
    assert len(library.read("usr_42")) == 60
    assert files_with("usr_42 said")

    forgetctl("init")
    preset, *pattern = kind.preset.split()[1:]
    assert forgetctl(f"store add app {kind.file} {' '.join(pattern)}")["preset"] == preset
    receipt = forgetctl("forget subject usr_42 --mode delete --yes")

    assert (receipt["scrub"], receipt["coverage"]) == ("complete", "full")
    assert files_with("usr_42") == []
    assert library.read("usr_42") == []
    assert sorted(library.read("usr_7")) == sorted(said("usr_7", number) for number in range(60))
    library.write("usr_42", 60, "back again")
    assert library.read("usr_42") == ["back again"]


@pytest.mark.parametrize("content", ["", ", content = notes, content_rowid = id"])
def test_the_systems_sqlite_still_searches_a_full_text_index(content):
    db = sqlite3.connect("notes.db", isolation_level=None)
    db.executescript(f"""
        CREATE TABLE notes (id INTEGER PRIMARY KEY, user, body);
        CREATE VIRTUAL TABLE search USING fts5(user UNINDEXED, body {content});
        INSERT INTO notes VALUES (1, 'usr_42', 'likes zzhazelnuts'), (2, 'usr_7', 'likes walnuts');
        INSERT INTO search (rowid, user, body) SELECT * FROM notes;
    """)
    tables = ["notes"] if content else ["notes", "search"]
    Path("map.json").write_text(json.dumps({"tables": {table: {"where": "user = :subject"} for table in tables}}))

    forgetctl("init")
    forgetctl("store add notes notes.db --map map.json")
    forgetctl("forget subject usr_42 --mode delete --yes")

    assert files_with("hazelnuts") == []
    assert db.execute("SELECT body FROM search('likes')").fetchall() == [("likes walnuts",)]
    db.execute("INSERT INTO search (search, rank) VALUES ('integrity-check', 1)")


def test_the_systems_sqlite_writes_to_a_ledger():
    forgetctl("init")
    db = sqlite3.connect("ledger.db", isolation_level=None)
    db.executescript("""
        INSERT INTO facts (id, project_id, subject_id, predicate, value)
        VALUES ('0b5e2f0c-7d1a-4c3e-9f60-2a8b4c6d8e10', 'p', 'usr_42', 'likes', '"hazelnuts"');
        UPDATE facts SET status = 'disputed';
    """)
    assert forgetctl("fact list")["facts"][0]["previous_status"] == "active"
    assert forgetctl("forget subject usr_42 --mode delete --yes")["facts_deleted"] == 1
    assert files_with("hazelnuts") == []
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
