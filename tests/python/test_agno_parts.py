"""What Agno keeps of a session in tables that no foreign key ties to it."""

import time

import pytest
from agno.db.postgres import PostgresDb
from agno.db.sqlite import SqliteDb
from agno.fs import FileSystem
from agno.offload.store import ResultStore
from agno.session import AgentSession

from test_people import FORGET, forgetctl


@pytest.fixture(params=["sqlite", "postgres"])
def connect(request):
    """Gives a function that opens Agno's database, and that database's address."""
    if request.param == "sqlite":
        return lambda **names: SqliteDb(db_file="agno.db", **names), "agno.db"
    url = request.getfixturevalue("server").url
    return lambda **names: PostgresDb(db_url=url.replace("postgresql:", "postgresql+psycopg:"), **names), url


def talk(db, user, session):
    now, text = int(time.time()), f"secret of {session}"
    db.upsert_session(AgentSession(session, agent_id="agent", user_id=user, created_at=now))
    compaction = {"compaction_id": session, "session_id": session, "user_id": user, "summary": text}
    db.upsert_compaction(compaction | {"first_kept_message_id": "m", "messages_compacted": 1, "created_at": now})
    db.append_transcript_entries("other", "project", f"outer-{session}", [{"uuid": "1", "text": text}], session)
    call = {"run_id": "run", "tool_call_id": "call", "tool_name": "records", "tool_args": {}}
    ResultStore(db=db).offload(session_id=session, user_id=user, output=text, **call)


def tables_with(session):
    findings = forgetctl("scan", f"secret of {session}", status=5)["findings"]
    return {found["table"].split(".")[-1] for found in findings if found["place"] == "row"}


PARTS = {"agno_compactions", "agno_transcripts", "agno_tool_results", "agno_fs"}


def assert_gone(session):
    forgetctl("scan", f"secret of {session}")


@pytest.mark.parametrize("sessions", ["agno_sessions", "talks"])
def test_a_session_goes_with_its_parts_by_request_by_subject_and_by_age(connect, sessions):
    open_db, address = connect
    db = open_db(session_table=sessions)
    for user, session in [("usr_42", "one"), ("usr_42", "two"), ("usr_7", "three")]:
        talk(db, user, session)
    forgetctl("init")
    forgetctl(f"store add app {address} --preset agno")

    request = forgetctl(f"request create --reason asked --keyspace app.{sessions} --id one")
    forgetctl(f"request approve {request['id']} --yes --require-full")
    assert_gone("one")
    assert tables_with("two") == PARTS

    forgetctl(f"{FORGET} --require-full")
    assert_gone("two")
    assert tables_with("three") == PARTS

    time.sleep(2.1)
    forgetctl("policy toggle purge-store:app --enabled true")
    forgetctl("policy set purge-store:app --after 1s")
    forgetctl("policy run --yes")
    assert_gone("three")
    talk(db, "usr_7", "three")
    assert tables_with("three") == PARTS


def test_a_part_is_admitted_where_it_may_belong_to_either_of_two_tables(connect):
    open_db, address = connect
    talk(open_db(session_table="talks"), "usr_42", "one")
    talk(open_db(), "usr_42", "two")
    forgetctl("init")
    forgetctl(f"store add app {address} --preset agno")
    request = forgetctl("request create --reason asked --keyspace app.talks --id one")
    [store] = forgetctl(f"request approve {request['id']} --dry-run")["receipt"]["stores"]
    assert "agno_compactions" in store["uncovered"]
    forgetctl(FORGET)
    assert_gone("one")
    assert_gone("two")


def test_the_agents_own_files_are_neither_erased_nor_pruned(connect):
    open_db, address = connect
    db = open_db()
    talk(db, "usr_42", "one")
    files = FileSystem(db, namespace="notes")
    files.write("plan.md", "the agent's plan")
    forgetctl("init")
    forgetctl(f"store add app {address} --preset agno")
    assert forgetctl(FORGET)["coverage"] == "partial"
    forgetctl("store prune app --yes")
    assert_gone("one")
    assert files.read("plan.md") == "the agent's plan"


def test_a_session_without_a_user_is_admitted_and_erased_by_request(connect):
    open_db, address = connect
    talk(open_db(), None, "one")
    forgetctl("init")
    forgetctl(f"store add app {address} --preset agno")
    [store] = forgetctl(FORGET)["stores"]
    assert {table.split(".")[-1] for table in store["rows_without_subject"]} == PARTS | {"agno_sessions"}
    request = forgetctl("request create --reason asked --keyspace app.agno_sessions --id one")
    forgetctl(f"request approve {request['id']} --yes --require-full")
    assert_gone("one")


def test_files_from_before_they_had_a_user_are_admitted(connect):
    open_db, address = connect
    db = open_db()
    db.upsert_session(AgentSession("one", agent_id="agent", user_id="usr_42", created_at=int(time.time())))
    table = "agno_fs" if address == "agno.db" else "fs.agno_fs"
    with db.db_engine.begin() as connection:
        if table != "agno_fs":
            connection.exec_driver_sql("CREATE SCHEMA fs")
        connection.exec_driver_sql(f"CREATE TABLE {table} AS SELECT 'usr_42' AS namespace, 'a' AS path, 'b' AS content")
    forgetctl("init")
    forgetctl(f"store add app {address} --preset agno")
    assert forgetctl(FORGET)["stores"][0]["uncovered"] == [table]
