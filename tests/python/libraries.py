"""Each library as an application uses it: it opens its file once, and keeps it open."""

import asyncio
import sqlite3
import time

from agents import SQLiteSession
from agno.db.schemas import UserMemory
from agno.db.sqlite import SqliteDb
from agno.run.agent import RunOutput
from agno.session import AgentSession
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore


class LangGraphCheckpoints:
    file = "checkpoints.db"
    preset = "--preset langgraph-checkpoints"

    def __init__(self):
        self.saver = SqliteSaver(sqlite3.connect(self.file))

    def write(self, user, number, text):
        config = {"configurable": {"thread_id": f"{user}-{number % 3}", "checkpoint_ns": "", "user_id": user}}
        checkpoint = empty_checkpoint() | {"channel_values": {"said": text}}
        saved = self.saver.put(config, checkpoint, {"source": "loop", "step": number}, {})
        self.saver.put_writes(saved, [("said", text)], task_id="task")

    def read(self, user):
        threads = [{"configurable": {"thread_id": f"{user}-{number}"}} for number in range(3)]
        found = [saved for thread in threads for saved in self.saver.list(thread)]
        assert all(saved.pending_writes[0][2] == saved.checkpoint["channel_values"]["said"] for saved in found)
        return [saved.checkpoint["channel_values"]["said"] for saved in found]


class LangGraphStore:
    file = "store.db"
    preset = "--preset langgraph-store --pattern memories.{subject}"

    def __init__(self):
        index = {"dims": 2, "embed": lambda texts: [[1.0, len(text)] for text in texts]}
        self.store = SqliteStore(sqlite3.connect(self.file, isolation_level=None), index=index)
        self.store.setup()

    def write(self, user, number, text):
        self.store.put(("memories", user, *["deeper"] * (number % 2)), str(number), {"said": text})

    def read(self, user):
        return [item.value["said"] for item in self.store.search(("memories", user), query="any", limit=1000)]


class OpenAiAgents:
    file = "sessions.db"
    preset = "--preset openai-agents"

    def __init__(self):
        self.loop, self.sessions = asyncio.new_event_loop(), {}

    def session(self, user):
        if user not in self.sessions:
            self.sessions[user] = SQLiteSession(user, self.file)
        return self.sessions[user]

    def write(self, user, number, text):
        self.loop.run_until_complete(self.session(user).add_items([{"role": "user", "content": text}]))

    def read(self, user):
        return [item["content"] for item in self.loop.run_until_complete(self.session(user).get_items())]


class Agno:
    file = "agno.db"
    preset = "--preset agno"

    def __init__(self):
        self.db = SqliteDb(db_file=self.file)

    def write(self, user, number, text):
        session = f"{user}-{number % 3}"
        self.db.upsert_session(AgentSession(session, agent_id="agent", user_id=user, created_at=int(time.time())))
        run = RunOutput(run_id=f"{session}-{number}", agent_id="agent", session_id=session, user_id=user, content=text)
        self.db.upsert_run(run, session, user)
        self.db.upsert_user_memory(UserMemory(text, user_id=user))

    def read(self, user):
        memories = sorted(memory.memory for memory in self.db.get_user_memories(user_id=user))
        runs = [run for session in self.db.get_sessions(user_id=user) for run in session.runs]
        assert sorted(run.content for run in runs) == memories
        return memories


ALL = [LangGraphCheckpoints, LangGraphStore, OpenAiAgents, Agno]
