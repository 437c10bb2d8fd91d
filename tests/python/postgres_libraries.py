"""Each library on PostgreSQL, as an application uses it: it connects once, and stays connected."""

import os
from unittest import mock

import psycopg
from agno.db.postgres import PostgresDb
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.postgres import PostgresStore

import libraries


def connect(url):
    return psycopg.connect(url, autocommit=True, row_factory=psycopg.rows.dict_row)


def embed(text, *_):
    return [1.0, float(len(text))]


class LangGraphCheckpoints:
    """A real graph, since the saver decides by a value's type which table it goes to."""

    preset = "--preset langgraph-checkpoints"

    def __init__(self, url):
        saver = PostgresSaver(connect(url))
        saver.setup()
        graph = StateGraph(MessagesState).add_node("listen", lambda _: {}).add_edge(START, "listen")
        self.graph = graph.compile(checkpointer=saver)

    def thread(self, user, number):
        return {"configurable": {"thread_id": f"{user}-{number % 3}", "user_id": user}}

    def write(self, user, number, text):
        self.graph.invoke({"messages": [("user", text)]}, self.thread(user, number))

    def read(self, user):
        states = [self.graph.get_state(self.thread(user, number)) for number in range(3)]
        return [message.content for state in states for message in state.values.get("messages", [])]


class LangGraphStore(libraries.LangGraphStore):
    def __init__(self, url):
        self.store = PostgresStore(connect(url), index={"dims": 2, "embed": lambda texts: [*map(embed, texts)]})
        self.store.setup()


class Agno(libraries.Agno):
    def __init__(self, url):
        self.db = PostgresDb(db_url=url.replace("postgresql:", "postgresql+psycopg:"))


class Adk(libraries.AdkDatabase):
    def __init__(self, url):
        super().__init__(url.replace("postgresql:", "postgresql+psycopg:"))


class Mem0:
    preset = "--preset mem0 --history history.db"

    def __init__(self, url):
        # mem0 reads these as it is imported.
        os.environ.update(MEM0_TELEMETRY="false", MEM0_DIR=os.getcwd())
        from mem0 import Memory

        store = {"provider": "pgvector", "config": {"connection_string": url, "embedding_model_dims": 2}}
        with (
            mock.patch("mem0.memory.main.EmbedderFactory.create", return_value=mock.Mock(embed=embed)),
            mock.patch("mem0.memory.main.LlmFactory.create", return_value=None),
        ):
            self.memory = Memory.from_config({"vector_store": store, "history_db_path": "history.db"})

    def write(self, user, number, text):
        self.memory.add(text, user_id=user, infer=False)

    def read(self, user):
        return [found["memory"] for found in self.memory.get_all(filters={"user_id": user}, top_k=1000)["results"]]


ALL = [LangGraphCheckpoints, LangGraphStore, Agno, Adk, Mem0]
