"""Runs the `sh` blocks of each page of the manual, in order, as one script."""

import json
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

import libraries
from vector_stores import Chroma, Qdrant, mem0_on, record

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures/format-1"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language="sh"):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def run(script):
    return subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, check=False)


def write_the_applications_files():
    for kind in libraries.ALL:
        library = kind()
        library.write("usr_42", 0, "hazelnuts")
        library.write("usr_7", 0, "walnuts")
    sqlite3.connect("history.db").executescript("""
        CREATE TABLE history (id, memory_id, new_memory); CREATE TABLE messages (id, session_scope, content);
        INSERT INTO history VALUES ('h1', 'm1', 'hazelnuts');
        INSERT INTO messages VALUES ('1', 'user_id=usr_42', 'hazelnuts');
    """)
    Path("usr_42.json").write_text('{"results": [{"id": "m1", "memory": "redacted", "user_id": "usr_42"}]}')
    sqlite3.connect("notes.db").executescript("""
        CREATE TABLE notes (id INTEGER PRIMARY KEY, author, body); CREATE TABLE tags (note_id, tag);
        CREATE TABLE settings (name, value);
        INSERT INTO notes VALUES (1, 'usr_42', 'hazelnuts'); INSERT INTO tags VALUES (1, 'hazelnuts');
    """)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_pages_commands_run(page):
    if page.name != "README.md":
        Path("examples").mkdir()
        shutil.copy(ROOT / "examples/sample.jsonl", "examples")
        assert run("forgetctl init; forgetctl import examples/sample.jsonl").returncode == 0
    if page.name in ("stores.md", "maps.md", "people.md"):
        write_the_applications_files()
    if page.name == "README.md":
        libraries.LangGraphCheckpoints().write("usr_42", 0, "hazelnuts")
        with mem0_on("qdrant") as memory:
            memory.add("hazelnuts", user_id="usr_42", infer=False)
    if page.name == "vectors.md":
        Qdrant("mem0-vectors").write("mem0", [record(0, "usr_42", data="hazelnuts")])
        Chroma("chroma").write("notes", [record(0, "", author="usr_42", data="hazelnuts")])
    outcome = run("".join(blocks(page)))
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    if page.name == "README.md":
        assert "Erased; nothing was left." in outcome.stdout
        assert run("forgetctl scan hazelnuts .").returncode == 0


def flip(text, at):
    return text[:at] + ("0" if text[at] != "0" else "1") + text[at:][1:]


FORGERIES = {
    "a leaf": ("merkle_leaves", lambda leaves: [flip(leaves[0], 0), *leaves[1:]]),
    "a missing leaf": ("merkle_leaves", lambda leaves: leaves[1:]),
    "the entry": ("entry", lambda entry: entry.replace('"facts_deleted":3', '"facts_deleted":4')),
    "the scrub": ("scrub_entry", lambda entry: entry.replace("sweep", "rewrite")),
    "the path": ("tlog_proof", lambda proof: flip(proof, 40)),
    "the signature": ("tlog_proof", lambda proof: flip(proof, -20)),
}


@pytest.mark.parametrize("forgery", [None, *FORGERIES])
def test_the_auditors_recipe_accepts_only_what_was_issued(forgery):
    proof = json.loads((FIXTURES / "proof.json").read_text())
    if forgery:
        field, change = FORGERIES[forgery]
        assert change(proof[field]) != proof[field]
        proof[field] = change(proof[field])
    Path("proof.json").write_text(json.dumps(proof))
    shutil.copy(FIXTURES / "verifier.key", ".")
    recipe = blocks(ROOT / "docs/auditors.md")[-1]
    assert "forgetctl" not in recipe
    outcome = subprocess.run(["bash", "-c", recipe], capture_output=True, text=True, check=False)
    assert (outcome.returncode == 0) == (forgery is None), outcome.stdout + outcome.stderr


def test_the_auditors_recipe_follows_only_rotations_that_were_signed():
    issued = run(f"""
        forgetctl init; forgetctl import {ROOT}/examples/sample.jsonl; forgetctl log key > verifier.key
        forgetctl log rotate-key; forgetctl log rotate-key
        id=$(forgetctl forget subject usr_42 --mode delete --yes --json | jq -r .forget_id)
        forgetctl proof show "$id" --json > proof.json
    """)
    assert issued.returncode == 0, issued.stderr
    proof = json.loads(Path("proof.json").read_text())
    first, second = proof["key_rotations"]
    for rotations in [[first, second], [first], [second], [first, flip(second, -20)]]:
        Path("proof.json").write_text(json.dumps(proof | {"key_rotations": rotations}))
        outcome = run(blocks(ROOT / "docs/auditors.md")[-1])
        assert (outcome.returncode == 0) == (rotations == [first, second]), outcome.stdout + outcome.stderr


def test_the_auditors_recipe_timestamps_a_checkpoint():
    shutil.copy(FIXTURES / "checkpoint.txt", ".")
    Path("tsa.cnf").write_text(
        "[tsa]\ndefault_tsa = own\n[own]\nserial = serial\nsigner_digest = sha256\n"
        "default_policy = 1.2.3\ndigests = sha256\n"
    )
    authority = """
        openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=tsa -keyout tsa.key -out tsa-ca.pem \\
          -addext extendedKeyUsage=critical,timeStamping
        curl() { openssl ts -reply -config tsa.cnf -queryfile checkpoint.tsq -signer tsa-ca.pem -inkey tsa.key; }
        TSA_URL=unused
    """
    [recipe] = blocks(ROOT / "docs/auditors.md", "bash")
    outcome = run(authority + recipe)
    assert "Verification: OK" in outcome.stdout and "Time stamp" in outcome.stdout, outcome.stderr
    Path("checkpoint.txt").write_text("another")
    assert run(recipe.splitlines()[2]).returncode != 0
