"""The libraries that keep memory in plain files. Each call opens the folder anew, as a restarted application would."""

import asyncio
import json
import time
from pathlib import Path

from agno.db.json import JsonDb
from agno.db.schemas import UserMemory
from agno.run.agent import RunOutput
from agno.session import AgentSession
from google.adk.artifacts import FileArtifactService
from google.genai.types import Part
from langchain_community.chat_message_histories import FileChatMessageHistory
from llama_index.core.llms import ChatMessage
from llama_index.core.storage.chat_store import SimpleChatStore
from strands import Agent
from strands.models import Model
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage


class Nodding(Model):
    """A model that needs no network."""

    def update_config(self, **_):
        pass

    def get_config(self):
        return {}

    def structured_output(self, *_, **__):
        raise NotImplementedError

    async def stream(self, *_, **__):
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": "Noted."}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


class StrandsSessions:
    folder = "sessions"
    preset = "strands"

    def manager(self, user):
        return FileSessionManager(session_id=user, storage_dir=self.folder)

    def agent(self, user):
        return Agent(model=Nodding(), session_manager=self.manager(user), callback_handler=None)

    def write(self, user, _, text):
        self.agent(user)(text)

    def read(self, user):
        return [message["content"][0]["text"] for message in self.agent(user).messages if message["role"] == "user"]


class StrandsSnapshots(StrandsSessions):
    folder = ".strands"

    def manager(self, user):
        return SnapshotSessionManager(user, storage=LocalFileStorage(self.folder), snapshot_trigger=lambda **_: True)


class AdkArtifacts:
    folder = "adk-files"
    preset = "google-adk"

    def write(self, user, number, text):
        name = f"user:note-{number}" if number % 2 else f"note-{number}"
        where = {"app_name": "app", "user_id": user, "session_id": "s1", "filename": name}
        asyncio.run(FileArtifactService(self.folder).save_artifact(**where, artifact=Part(text=text)))

    def read(self, user):
        service, where = FileArtifactService(self.folder), {"app_name": "app", "user_id": user, "session_id": "s1"}
        names = asyncio.run(service.list_artifact_keys(**where))
        return [asyncio.run(service.load_artifact(**where, filename=name)).text for name in names]


class AgnoJson:
    folder = "agno_json_db"
    preset = "agno"

    def write(self, user, number, text):
        db, session_id, now = JsonDb(db_path=self.folder), f"session-{user}-{number}", int(time.time())
        db.upsert_session(AgentSession(session_id=session_id, agent_id="helper", user_id=user, created_at=now))
        run = RunOutput(run_id=f"run-{user}-{number}", agent_id="helper", user_id=user, content=text)
        db.upsert_run(run, session_id=session_id, user_id=user)
        db.upsert_user_memory(UserMemory(memory=text, memory_id=f"memory-{user}-{number}", user_id=user))
        db.calculate_metrics()

    def read(self, user):
        db = JsonDb(db_path=self.folder)
        memories = [memory.memory for memory in db.get_user_memories(user_id=user)]
        runs = [run.content for session in db.get_sessions(session_type="agent", user_id=user) for run in session.runs]
        assert sorted(runs) == sorted(memories)
        return memories


class LangChainHistory:
    folder = "histories"
    preset = "langchain-history"

    def history(self, user):
        Path(self.folder).mkdir(exist_ok=True)
        return FileChatMessageHistory(f"{self.folder}/{user}.json")

    def write(self, user, _, text):
        self.history(user).add_user_message(text)

    def read(self, user):
        return [message.content for message in self.history(user).messages]


class LlamaIndexChat:
    folder = "chats"
    preset = "llamaindex-chat"
    file = "chats/chat_store.json"

    def write(self, user, _, text):
        store = SimpleChatStore.from_persist_path(self.file)
        store.add_message(user, ChatMessage(role="user", content=text))
        # With pydantic 2.14, `persist` raises an error. This writes what it would.
        chats = {key: [message.model_dump(mode="json") for message in chat] for key, chat in store.store.items()}
        document = {"store": chats, "class_name": store.class_name()}
        Path(self.folder).mkdir(exist_ok=True)
        Path(self.file).write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")))

    def read(self, user):
        return [message.content for message in SimpleChatStore.from_persist_path(self.file).get_messages(user)]


ALL = [StrandsSessions, StrandsSnapshots, AdkArtifacts, AgnoJson, LangChainHistory, LlamaIndexChat]
