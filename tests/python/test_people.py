"""Aliases, retention, restored backups and single memories, in the libraries' own stores."""

import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

import libraries
import postgres_libraries
from test_libraries import files_with
from vector_stores import mem0_on

FORGET = "forget subject usr_42 --mode delete --yes"
IN_FILES = [kind for kind in libraries.ALL if kind is not libraries.SqliteVec]
KINDS = IN_FILES + postgres_libraries.ALL
UNDATED = [libraries.LangChainHistory, postgres_libraries.LangChainHistory, postgres_libraries.LangChainVectors]
TIMES_WITHOUT_OFFSET = {
    libraries.AdkDatabase: [("sessions", "update_time"), ("events", "timestamp")],
    postgres_libraries.OpenAiAgents: [("agent_sessions", "updated_at"), ("agent_messages", "created_at")],
}
CONVERSING = (libraries.LangGraphCheckpoints, postgres_libraries.LangGraphCheckpoints, libraries.OpenAiAgents)
IDLE_SECONDS = 3


def forgetctl(line, *more, status=0):
    outcome = subprocess.run(["forgetctl", "--json", *line.split(), *more], capture_output=True, text=True, check=False)
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return json.loads(outcome.stdout)


class InFile:
    def __init__(self, kind):
        self.library, self.file, self.adding = kind(), kind.file, f"{kind.file} {kind.preset}"

    def back_up(self):
        self.copy(self.file, "backup")

    def restore(self):
        self.copy("backup", self.file)
        Path("backup").unlink()

    def copy(self, source, target):
        with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
            one.backup(other)

    def move_back_12_hours(self, table, column):
        with closing(sqlite3.connect(self.file)) as db, db:
            db.execute(f"UPDATE {table} SET {column} = datetime({column}, '-12 hours')")


class OnServer:
    def __init__(self, kind, server):
        self.library, self.server, self.adding = kind(server.url), server, f"{server.url} {kind.preset}"

    def back_up(self):
        self.dump = self.server.control("run", "pg_dump", "--data-only", "--inserts", "--on-conflict-do-nothing", "app")
        self.histories = {file: file.read_bytes() for file in Path().glob("history.db")}

    def restore(self):
        Path(self.server.folder, "dump.sql").write_text(self.dump)
        self.server.control("run", "psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", f"{self.server.folder}/dump.sql", "app")
        for file, history in self.histories.items():
            file.write_bytes(history)

    def move_back_12_hours(self, table, column):
        self.server.as_admin(f"UPDATE {table} SET {column} = {table}.{column} - interval '12 hours'")


def name_of(kind):
    return f"{kind.__module__}.{kind.__name__}"


@pytest.fixture(params=KINDS, ids=name_of)
def store(request):
    kind = request.param
    return InFile(kind) if kind in IN_FILES else OnServer(kind, request.getfixturevalue("server"))


def attach(store):
    forgetctl("init")
    return forgetctl(f"store add app {store.adding}")


@pytest.mark.parametrize("store", UNDATED, ids=name_of, indirect=True)
def test_nothing_expires_where_the_library_keeps_no_times(store):
    store.library.write("idle", 0, "idle said hello")
    assert attach(store)["expiring"] == []
    forgetctl("policy run --yes")
    assert store.library.read("idle") == ["idle said hello"]


@pytest.mark.parametrize("store", [kind for kind in KINDS if kind not in UNDATED], ids=name_of, indirect=True)
def test_idle_conversations_go_and_the_library_goes_on(store):
    library = store.library
    for user in ["idle", "revived", "held"]:
        library.write(user, 0, f"{user} said hello")
    assert attach(store)["expiring"]
    forgetctl("hold add held --reason case")
    forgetctl("policy toggle purge-store:app --enabled true")
    assert forgetctl("policy run --yes")["count"] == 0

    # Some libraries keep whole seconds, and such a time may stand for a second later.
    time.sleep(IDLE_SECONDS + 1.1)
    forgetctl(f"policy set purge-store:app --after {IDLE_SECONDS}s")
    for kind, columns in TIMES_WITHOUT_OFFSET.items():
        if isinstance(library, kind):
            # Such a time may be from a zone that is 12 hours behind UTC.
            assert forgetctl("policy run --yes")["count"] == 0
            for table, column in columns:
                store.move_back_12_hours(table, column)
    library.write("revived", 0, "revived said more")
    result = forgetctl("policy run --yes")

    assert (result["skipped_held"] > 0, result["skipped_undated"]) == (True, 0)
    assert (library.read("idle"), library.read("held")) == ([], ["held said hello"])
    records = forgetctl("subject show revived --records")["records"]
    assert any(record["id"] and record["text"].endswith("revived said more") for record in records)
    if isinstance(library, CONVERSING):
        assert sorted(library.read("revived")) == ["revived said hello", "revived said more"]
    library.write("idle", 0, "idle said again")
    assert library.read("idle") == ["idle said again"]


def test_a_restored_backup_is_noticed_and_erased_again(store):
    library = store.library
    for number, user in enumerate(["usr_42", "usr_42", "usr_7"]):
        library.write(user, number, f"{user} said {number}")
    attach(store)
    assert [subject["subject_id"] for subject in forgetctl("subject list")["subjects"]] == ["usr_42", "usr_7"]
    store.back_up()
    forgetctl(FORGET)
    forgetctl("check")

    store.restore()
    assert [problem["type"] for problem in forgetctl("check", status=5)["problems"]] == ["subject_returned"]
    assert forgetctl("log replay --yes")["receipts"][0]["coverage"] == "full"
    assert (library.read("usr_42"), library.read("usr_7"), files_with("usr_42")) == ([], ["usr_7 said 2"], [])
    forgetctl("check")

    # Within one second, a new session's row can equal the erased one, value for value.
    time.sleep(1)
    library.write("usr_42", 5, "usr_42 said more")
    forgetctl("check", status=5)
    assert (forgetctl("log replay --yes")["count"], library.read("usr_42")) == (0, ["usr_42 said more"])
    forgetctl("subject readmit usr_42")
    forgetctl("check")


def test_an_address_leads_to_a_users_threads():
    library = libraries.LangGraphCheckpoints()
    for user in ["usr_42", "usr_7"]:
        library.write(user, 0, f"{user} said hello")
    sqlite3.connect("app.db").executescript("""
        CREATE TABLE users (id TEXT PRIMARY KEY, email TEXT);
        INSERT INTO users VALUES ('usr_42', 'ann@example.test'), ('usr_7', 'bo@example.test');
    """)
    tables = {"users": {"where": "id = :subject"}}
    Path("map.json").write_text(json.dumps({"aliases": "SELECT id, email FROM users", "tables": tables}))
    for line in ["init", "store add app app.db --map map.json", f"store add chat {library.file}"]:
        forgetctl(line)
    assert forgetctl("forget subject ann@example.test --mode delete --yes")["coverage"] == "full"
    assert (files_with("usr_42"), files_with("ann@example.test")) == ([], [])
    assert library.read("usr_7") == ["usr_7 said hello"]


def erase_the_memory_about(words):
    """As an operator would: a scan and the list of records must lead to the same one."""
    findings = forgetctl("scan --subject usr_42", words, status=5)["findings"]
    records = forgetctl("subject show usr_42 --records")["records"]
    named = {(found["keyspace"], found["id"]) for found in findings}
    assert named == {(record["keyspace"], record["id"]) for record in records if words in record["text"]}
    assert {found["owner"] for found in findings} == {"usr_42"}
    [(keyspace, id)] = [(keyspace, id) for keyspace, id in named if not keyspace.endswith("_runs")]
    request = forgetctl(f"request create --reason asked --keyspace {keyspace} --id", id)
    forgetctl(f"request approve {request['id']} --yes")


SAID = [("usr_42", "takes insulin daily"), ("usr_42", "likes trains"), ("usr_42", "is tall"), ("usr_7", "no insulin")]


@pytest.mark.parametrize(
    "store",
    [libraries.LangGraphStore, libraries.Agno]
    + [postgres_libraries.LangGraphStore, postgres_libraries.Agno, postgres_libraries.Mem0],
    indirect=True,
)
def test_one_memory_is_found_by_its_words_and_erased_alone(store):
    for number, (user, text) in enumerate(SAID):
        store.library.write(user, number, text)
    attach(store)
    erase_the_memory_about("insulin")
    if isinstance(store.library, libraries.Agno):
        left = [memory.memory for memory in store.library.db.get_user_memories()]
    else:
        left = store.library.read("usr_42") + store.library.read("usr_7")
    assert sorted(left) == sorted(text for _, text in SAID[1:])


def fill_and_attach(provider, *options):
    with mem0_on(provider) as memory:
        for user, text in SAID:
            memory.add(text, user_id=user, infer=False)
    forgetctl("init")
    forgetctl("store add app vectors --preset mem0", *options)


def remembered(provider, user):
    with mem0_on(provider) as memory:
        return sorted(found["memory"] for found in memory.get_all(filters={"user_id": user})["results"])


@pytest.mark.parametrize("provider", ["qdrant", "chroma"])
def test_mem0s_folder_loses_one_memory_then_a_restored_user_then_what_is_idle(provider):
    fill_and_attach(provider, "--history", "history.db")
    erase_the_memory_about("insulin")
    # The files come first, since Chroma pads a new index with what this process has in memory.
    assert (files_with("insulin daily"), remembered(provider, "usr_42")) == ([], ["is tall", "likes trains"])

    shutil.copytree("vectors", "backup")
    history = Path("history.db").read_bytes()
    forgetctl(FORGET)
    shutil.rmtree("vectors")
    Path("backup").rename("vectors")
    Path("history.db").write_bytes(history)
    forgetctl("check", status=5)
    forgetctl("log replay --yes")
    assert (files_with("usr_42"), files_with("trains"), remembered(provider, "usr_7")) == ([], [], ["no insulin"])

    forgetctl("policy toggle purge-store:app --enabled true")
    assert forgetctl("policy run --yes")["count"] == 0
    time.sleep(1)
    forgetctl("policy set purge-store:app --after 1s")
    forgetctl("policy run --yes")
    assert (files_with("insulin"), remembered(provider, "usr_7")) == ([], [])


@pytest.mark.parametrize("provider", ["qdrant", "chroma"])
def test_a_memory_in_a_folder_is_found_without_its_history(provider):
    fill_and_attach(provider)
    erase_the_memory_about("insulin")
    assert remembered(provider, "usr_42") == ["is tall", "likes trains"]
