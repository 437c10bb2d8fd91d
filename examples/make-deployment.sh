#!/usr/bin/env bash
# Fills the current folder with a small agent's data: the application's database, LangGraph's checkpoints, Strands'
# sessions, logs and uploads. Only the application's database knows whose each thread and each upload is.
set -euo pipefail

sql() { python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' "$@"; }

mkdir data logs sessions uploads
sql data/app.db "
    CREATE TABLE users (id TEXT PRIMARY KEY, email TEXT NOT NULL UNIQUE);
    CREATE TABLE threads (id TEXT PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, title TEXT);
    CREATE TABLE uploads (id INTEGER PRIMARY KEY, user_id TEXT NOT NULL REFERENCES users, path TEXT NOT NULL);"
sql data/checkpoints.db "
    CREATE TABLE checkpoints (thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '',
        checkpoint_id TEXT NOT NULL, parent_checkpoint_id TEXT, type TEXT, checkpoint BLOB, metadata BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id));
    CREATE TABLE writes (thread_id TEXT NOT NULL, checkpoint_ns TEXT NOT NULL DEFAULT '', checkpoint_id TEXT NOT NULL,
        task_id TEXT NOT NULL, idx INTEGER NOT NULL, channel TEXT NOT NULL, type TEXT, value BLOB,
        PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx));"

# A person with one conversation and one upload: id, e-mail address, thread id, and what they say.
add_person() {
    local id=$1 address=$2 thread=$3 text=$4
    local upload=uploads/${thread:0:8}.txt messages=sessions/session_$thread/agents/agent_default/messages
    sql data/app.db "
        INSERT INTO users VALUES ('$id', '$address');
        INSERT INTO threads VALUES ('$thread', '$id', 'Allergies');
        INSERT INTO uploads (user_id, path) VALUES ('$id', '$upload');"
    sql data/checkpoints.db "
        INSERT INTO checkpoints VALUES ('$thread', '', '1', NULL, 'json', '{\"messages\": [\"$text\"]}', '{}');
        INSERT INTO writes VALUES ('$thread', '', '1', '1', 0, 'messages', 'json', '[\"$text\"]');"
    mkdir -p "$messages"
    echo "{\"session_id\": \"$thread\", \"session_type\": \"AGENT\"}" >"sessions/session_$thread/session.json"
    echo "{\"message\": {\"role\": \"user\", \"content\": [{\"text\": \"$text\"}]}}" >"$messages/message_0.json"
    echo "$text" >"$upload"
    echo "{\"user_id\": \"$id\", \"text\": \"$text\"}" | tee -a logs/chat.jsonl >>logs/chat.jsonl.1
    echo "{\"attrs\": {\"session.id\": \"$thread\", \"input\": \"$text\"}}" >>logs/traces.jsonl
}

add_person usr_42 ann@example.com 3f6b1c52-8a4e-4d1b-9c77-2e5a90d4b6f1 "I am allergic to hazelnuts."
add_person usr_7 bo@example.com b81d07e9-5c23-47fa-a6d0-74c19e3f8a25 "I am allergic to walnuts."
gzip logs/chat.jsonl.1
