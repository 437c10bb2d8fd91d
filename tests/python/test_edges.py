"""The libraries that know only a session's id, attached with `--owned-via`."""

import json
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

import libraries
import postgres_libraries
from test_libraries import files_with, forgetctl

SESSIONS = {str(uuid.UUID(int=number << 64)): user for number, user in enumerate(["usr_42", "usr_7", "usr_42"], 1)}


class Threads:
    """LangGraph when it is given nothing but a thread id."""

    file = "checkpoints.db"
    preset = "--preset langgraph-checkpoints"

    def __init__(self, url=None):
        if url:
            self.graph = postgres_libraries.LangGraphCheckpoints(url).graph
        else:
            graph = StateGraph(MessagesState).add_node("listen", lambda _: {}).add_edge(START, "listen")
            self.graph = graph.compile(SqliteSaver(sqlite3.connect(self.file, check_same_thread=False)))

    def write(self, thread, number, text):
        self.graph.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": thread}})

    def read(self, thread):
        state = self.graph.get_state({"configurable": {"thread_id": thread}})
        return [message.content for message in state.values.get("messages", [])]


def erase_through_app(library, address):
    for session, user in SESSIONS.items():
        library.write(session, 0, f"{user} said hello")
    with closing(sqlite3.connect("app.db", isolation_level=None)) as app:
        app.execute("CREATE TABLE threads (id TEXT, user_id TEXT)")
        app.executemany("INSERT INTO threads VALUES (?, ?)", SESSIONS.items())
    Path("app.json").write_text(json.dumps({"tables": {"threads": {"where": "user_id = :subject"}}}))
    forgetctl("init")
    forgetctl("store add app app.db --map app.json")
    forgetctl(f"store add chat {address} {library.preset} --owned-via app.threads.id")

    assert forgetctl("forget subject usr_42 --mode delete --yes")["coverage"] == "full"
    assert [library.read(session) for session in SESSIONS] == [[], ["usr_7 said hello"], []]


@pytest.mark.parametrize(
    "kind",
    [
        Threads,
        libraries.LangGraphStore,
        libraries.OpenAiAgentsAdvanced,
        libraries.LangChainHistory,
        libraries.LlamaIndexChat,
    ],
)
def test_sessions_in_sqlite_go_with_their_owner(kind):
    erase_through_app(kind(), kind.file)
    assert files_with("usr_42") + files_with(next(iter(SESSIONS))) == []


@pytest.mark.parametrize(
    "kind",
    [
        Threads,
        postgres_libraries.OpenAiAgents,
        postgres_libraries.LangChainPostgresHistory,
        postgres_libraries.LlamaIndexChat,
    ],
)
def test_sessions_in_postgres_go_with_their_owner(server, kind):
    erase_through_app(kind(server.url), f"{server.url} --scrub rewrite")
    assert server.files_with("usr_42") + files_with("usr_42") == []
