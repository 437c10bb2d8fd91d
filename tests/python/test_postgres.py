"""Writes to a real PostgreSQL server with a library, erases with forgetctl, and reads with the library."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import postgres_libraries
from test_libraries import files_with, forgetctl, said

ROOT = Path(__file__).parents[2]
WRITES = 12


@pytest.mark.parametrize("kind", postgres_libraries.ALL)
def test_a_library_goes_on_after_an_erasure_from_its_database(server, kind):
    library = kind(server.url)
    for number in range(WRITES):
        for user in ["usr_42", "usr_7"]:
            library.write(user, number, said(user, number))
    assert len(library.read("usr_42")) == WRITES
    server.as_admin("ANALYZE")
    assert server.files_with("usr_42 said")

    forgetctl("init")
    preset, *options = kind.preset.split()[1:]
    assert forgetctl(f"store add app {server.url} {' '.join(options)} --scrub rewrite")["preset"] == preset
    receipt = forgetctl("forget subject usr_42 --mode delete --yes")

    [store] = receipt["stores"]
    assert (receipt["scrub"], store["scrub"]) == ("limited", "rewritten")
    assert (store["uncovered"], store["rows_without_subject"]) == ([], {})
    assert server.files_with("usr_42") + files_with("usr_42") == []
    assert library.read("usr_42") == []
    assert sorted(library.read("usr_7")) == sorted(said("usr_7", number) for number in range(WRITES))
    library.write("usr_42", WRITES, "back again")
    assert library.read("usr_42") == ["back again"]


def test_a_collection_of_vectors_that_is_named_after_a_person_goes_whole(server):
    users = ["usr_42", "usr_7"]
    own, others = (postgres_libraries.LangChainVectors(server.url, f"docs-{user}") for user in users)
    own.write(None, 0, "hazelnuts")
    others.write(None, 0, "walnuts")
    forgetctl("init")
    forgetctl(f"store add app {server.url} --pattern docs-{{subject}}")
    receipt = forgetctl("forget subject usr_42 --mode delete --yes")
    assert receipt["stores"][0]["rows_deleted"] == {"langchain_pg_collection": 1, "langchain_pg_embedding": 1}
    assert (receipt["coverage"], others.read(None)) == ("full", ["walnuts"])


def test_the_manuals_commands_run(server, monkeypatch):
    """Its blocks are marked `bash`, since those marked `sh` are run without a server."""
    for kind in postgres_libraries.IN_MANUAL:
        kind(server.url).write("usr_42", 0, "hazelnuts")
    monkeypatch.setenv("PGHOST", server.folder)
    shutil.copy(ROOT / "examples/sample.jsonl", ".")
    forgetctl("init")
    forgetctl("import sample.jsonl")
    page = (ROOT / "docs/stores/postgresql.md").read_text()
    blocks = re.findall(r"^```bash\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)
    subprocess.run(["bash", "-euo", "pipefail", "-c", "".join(blocks)], check=True)
    assert server.files_with("hazelnuts") == []
