"""Each library as an application uses it: it opens its file once, and keeps it open."""

import asyncio
import sqlite3
import time

import sqlite_vec
from agents import SQLiteSession
from agents.extensions.memory import AdvancedSQLiteSession
from agno.db.schemas import UserMemory
from agno.db.sqlite import SqliteDb
from agno.run.agent import RunOutput
from agno.session import AgentSession
from google.adk.events import Event, EventActions
from google.adk.memory import SqliteMemoryService
from google.adk.sessions import DatabaseSessionService, Session
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai.types import Content, Part
from langchain_community.chat_message_histories import SQLChatMessageHistory
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore
from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store.sql import SQLAlchemyChatStore
from sqlalchemy import create_engine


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


class OpenAiAgentsAdvanced(OpenAiAgents):
    file = "advanced.db"

    def session(self, user):
        if user not in self.sessions:
            self.sessions[user] = AdvancedSQLiteSession(session_id=user, db_path=self.file, create_tables=True)
        return self.sessions[user]


class LangChainHistory:
    file = "history.db"
    preset = "--preset langchain-history"

    def __init__(self, url=None, table="conversations"):
        self.engine, self.table = create_engine(url or f"sqlite:///{self.file}"), table

    def history(self, session):
        return SQLChatMessageHistory(session, table_name=self.table, connection=self.engine)

    def write(self, user, number, text):
        self.history(user).add_messages([HumanMessage(text)])

    def read(self, user):
        return [message.content for message in self.history(user).messages]


class LlamaIndexChat:
    file = "llama.db"
    preset = "--preset llamaindex-chat"

    def __init__(self, url=None):
        self.run = asyncio.new_event_loop().run_until_complete
        self.store = SQLAlchemyChatStore("turns", async_database_uri=url or f"sqlite+aiosqlite:///{self.file}")

    def write(self, user, number, text):
        self.run(self.store.add_message(user, ChatMessage(role="user", content=text)))

    def read(self, user):
        return [message.content for message in self.run(self.store.get_messages(user))]


def adk_event(number, text):
    content, state = Content(role="user", parts=[Part(text=text)]), {"user:last": text}
    return Event(author="user", invocation_id=str(number), content=content, actions=EventActions(state_delta=state))


class AdkSessions:
    file = "adk.db"
    preset = "--preset google-adk"

    def __init__(self, service=None):
        self.run, self.service = asyncio.new_event_loop().run_until_complete, service or SqliteSessionService(self.file)

    def write(self, user, number, text):
        key = {"app_name": "app", "user_id": user, "session_id": f"session-{number % 3}"}
        session = self.run(self.service.get_session(**key)) or self.run(self.service.create_session(**key))
        self.run(self.service.append_event(session, adk_event(number, text)))

    def read(self, user):
        listed = self.run(self.service.list_sessions(app_name="app", user_id=user)).sessions
        sessions = [self.run(self.service.get_session(app_name="app", user_id=user, session_id=s.id)) for s in listed]
        return [event.content.parts[0].text for session in sessions for event in session.events]


class AdkDatabase(AdkSessions):
    file = "adk-database.db"

    def __init__(self, url=f"sqlite+aiosqlite:///{file}"):
        super().__init__(DatabaseSessionService(url))


class AdkMemory(AdkSessions):
    file = "adk-memory.db"

    def __init__(self):
        super().__init__(SqliteMemoryService(self.file, fts="on", max_results=1000))

    def write(self, user, number, text):
        session = Session(app_name="app", user_id=user, id=str(number), events=[adk_event(number, text)])
        self.run(self.service.add_session_to_memory(session))

    def read(self, user):
        found = self.run(self.service.search_memory(app_name="app", user_id=user, query="said again"))
        return [memory.content.parts[0].text for memory in found.memories]


def connect_with_vec0(file):
    db = sqlite3.connect(file, isolation_level=None)
    db.enable_load_extension(True)
    sqlite_vec.load(db)
    return db


class SqliteVec:
    file = "vec.db"
    preset = "--preset sqlite-vec"

    def __init__(self):
        self.db = connect_with_vec0(self.file)
        self.db.execute("CREATE VIRTUAL TABLE notes USING vec0(embedding float[2], user_id text, said text)")

    def write(self, user, number, text):
        self.db.execute("INSERT INTO notes (embedding, user_id, said) VALUES (?, ?, ?)", (f"[1, {number}]", user, text))

    def read(self, user):
        sql = "SELECT said FROM notes WHERE embedding MATCH '[1, 1]' AND k = 1000 AND user_id = ?"
        return [said for (said,) in self.db.execute(sql, (user,))]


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


ALL = [LangGraphCheckpoints, LangGraphStore, OpenAiAgents, OpenAiAgentsAdvanced, LangChainHistory, LlamaIndexChat, Agno]
ALL += [AdkSessions, AdkDatabase, AdkMemory, SqliteVec]
