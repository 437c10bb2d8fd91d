"""What the libraries keep of a person in a group's records, or in a second database."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from agno.vectordb.chroma import ChromaDb
from google.adk.events import Event, EventActions
from google.adk.sessions import DatabaseSessionService
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.postgres.shallow import ShallowPostgresSaver

from test_vectors import FORGET, attach, either_library, forgetctl
from vector_stores import Chroma, Qdrant, record


@either_library
def test_a_mem0_memory_that_another_user_spoke_stays(store):
    own = record(0, "usr_42", actor_id="Ann")
    group = [record(1, "usr_42", actor_id="usr_7"), record(2, "usr_7", actor_id="usr_42")]
    store.write("mem0", [own, *group])
    forgetctl("init")
    forgetctl("store add app vectors --preset mem0")
    assert forgetctl(FORGET)["stores"][0]["rows_shared"] == {"mem0": 2}
    assert store.read("mem0") == group


def test_mem0s_graph_is_admitted():
    Qdrant().write("mem0", [record(0, "usr_42")])
    Path("relations.kuzu").write_text("a graph")
    attach(Qdrant())
    assert "*.kuzu" in forgetctl(FORGET)["stores"][0]["out_of_reach"]


def test_agnos_chroma_collection_of_one_user_is_admitted():
    name = ChromaDb(collection="uploads", embedder=object())._collection_name_for("usr_42")
    Chroma().write(name, [record(0, None)])
    attach(Chroma())
    assert list(forgetctl(FORGET)["stores"][0]["rows_without_subject"].values()) == [1]


def test_a_chroma_folder_from_before_lists_and_schemas_is_not_migrated():
    Chroma().write("notes", [record(0, "usr_42"), record(1, "usr_7")])
    with closing(sqlite3.connect("vectors/chroma.sqlite3")) as db:
        db.executescript("""
            DROP TABLE embedding_metadata_array; ALTER TABLE collections DROP COLUMN schema_str;
            DELETE FROM migrations WHERE (dir, version) IN (VALUES ('metadb', 6), ('sysdb', 10))""")
        migrations = db.execute("SELECT * FROM migrations").fetchall()
    attach(Chroma())
    assert forgetctl(FORGET)["stores"][0]["rows_deleted"] == {"notes": 1}
    with closing(sqlite3.connect("vectors/chroma.sqlite3")) as db:
        assert db.execute("SELECT * FROM migrations").fetchall() == migrations


@pytest.mark.filterwarnings("ignore:ShallowPostgresSaver")
def test_a_shallow_savers_thread_is_not_taken_for_its_last_users(server):
    thread = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}
    with ShallowPostgresSaver.from_conn_string(server.url) as saver:
        saver.setup()
        for user in ["usr_7", "usr_42"]:
            saver.put(thread, empty_checkpoint(), {"user_id": user}, {})
    forgetctl("init")
    forgetctl(f"store add app {server.url} --preset langgraph-checkpoints")
    [store] = forgetctl(FORGET)["stores"]
    assert (store["rows_deleted"], store["rows_shared"]) == ({}, {"checkpoints": 1})


def test_adk_artifacts_are_admitted_when_the_sessions_are_in_postgresql(server):
    async def talk():
        service = DatabaseSessionService(server.url.replace("postgresql:", "postgresql+psycopg:"))
        for user, artifacts in [("usr_42", {"scan.pdf": 0}), ("usr_7", {})]:
            session = await service.create_session(app_name="app", user_id=user)
            await service.append_event(session, Event(author="user", actions=EventActions(artifact_delta=artifacts)))
        await service.close()

    asyncio.run(talk())
    forgetctl("init")
    forgetctl(f"store add app {server.url} --preset google-adk")
    assert forgetctl(FORGET.replace("usr_42", "usr_7"))["coverage"] == "full"
    assert "artifacts" in forgetctl(FORGET)["stores"][0]["out_of_reach"]
