"""Writes files with a library, erases with forgetctl, and reads with the library."""

import gzip
import json
import logging.handlers
import shutil
import sqlite3
from pathlib import Path

import pytest

import file_libraries
from test_libraries import files_with, forgetctl

USERS = ["usr_42", "usr_4", "zoë@example.test"]
WRITTEN_BACK = [file_libraries.AgnoJson, file_libraries.StrandsSnapshots, file_libraries.LlamaIndexChat]


def said(user):
    return [f"word{USERS.index(user)}x {number} crème 東京 🙂" for number in range(3)]


@pytest.mark.parametrize("kind", file_libraries.ALL)
def test_a_library_reads_the_others_as_before_and_takes_the_person_back(kind):
    library = kind()
    for user in USERS:
        for number, text in enumerate(said(user)):
            library.write(user, number, text)
    forgetctl("init")
    assert [store["preset"] for store in forgetctl("store discover .")["stores"]] == [kind.preset]
    assert forgetctl(f"store add app {kind.folder}")["preset"] == kind.preset

    for user, word in [("usr_42", "word0x"), ("zoë@example.test", "word2x")]:
        assert sorted(library.read(user)) == said(user)
        assert files_with(word)
        receipt = forgetctl(f"forget subject {user} --mode delete --yes")
        assert (receipt["scrub"], receipt["coverage"]) == ("complete", "full")
        assert ("running_not_checked" in receipt["stores"][0].get("notes", [])) == (kind in WRITTEN_BACK)
        assert files_with(word) + files_with(user) + list(Path().rglob(f"*{user}*")) == []
        assert library.read(user) == []

    assert sorted(library.read("usr_4")) == said("usr_4")
    library.write("usr_42", 0, "hello again")
    assert library.read("usr_42") == ["hello again"]


@pytest.mark.parametrize("kind", [kind for kind in file_libraries.ALL if kind.preset not in ("agno", "google-adk")])
def test_sessions_are_owned_via_the_applications_threads(kind):
    library = kind()
    threads = {"thread-a1": "usr_42", "thread-b2": "usr_4"}
    with sqlite3.connect("app.db") as app:
        app.execute("CREATE TABLE threads (id TEXT PRIMARY KEY, user_id TEXT)")
        app.executemany("INSERT INTO threads VALUES (?, ?)", threads.items())
    for thread, user in threads.items():
        library.write(thread, 0, said(user)[0])
    Path("map.json").write_text(json.dumps({"tables": {"threads": {"where": "user_id = :subject"}}}))
    forgetctl("init")
    forgetctl("store add app app.db --map map.json")
    forgetctl(f"store add sessions {kind.folder} --owned-via app.threads.id")

    assert forgetctl("forget subject usr_42 --mode delete --yes")["coverage"] == "full"
    assert files_with("word0x") + files_with("thread-a1") + list(Path().rglob("*thread-a1*")) == []
    assert library.read("thread-b2") == said("usr_4")[:1]


def test_pythons_rotating_logger_goes_on_after_an_erasure():
    def compress(source, target):
        with open(source, "rb") as plain, gzip.open(target, "wb") as packed:
            shutil.copyfileobj(plain, packed)
        Path(source).unlink()

    def log(numbers):
        for number in numbers:
            handler.emit(logging.makeLogRecord({"msg": json.dumps({"n": number, "user": USERS[number % 3]})}))

    Path("logs").mkdir()
    handler = logging.handlers.RotatingFileHandler("logs/agent.jsonl", maxBytes=1000, backupCount=99)
    handler.namer, handler.rotator = lambda name: name + ".gz", compress
    log(range(100))
    table = {"key": "agent.jsonl*", "records": "lines", "owner": "user"}
    Path("map.json").write_text(json.dumps({"tables": {"log": table}}))
    forgetctl("init")
    forgetctl("store add logs logs --map map.json")
    assert forgetctl("forget subject usr_42 --mode delete --yes")["stores"][0]["rows_deleted"] == {"log": 34}
    log(range(100, 200))
    handler.close()

    numbers = []
    for path in Path("logs").iterdir():
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
            numbers += [json.loads(line)["n"] for line in lines]
    assert sorted(numbers) == [number for number in range(200) if number % 3 or number >= 100]
