"""mem0's history file, erased with the memories that it is the history of."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from test_libraries import files_with, forgetctl
from vector_stores import Chroma, mem0_on

FORGET = "forget subject usr_42 --mode delete --yes"


def failure(line):
    outcome = subprocess.run(["forgetctl", "--json", *line.split()], capture_output=True, check=False)
    return json.loads(outcome.stderr)["error"]["type"]


def history():
    with closing(sqlite3.connect("history.db")) as db:
        return sorted(text for (text,) in db.execute("SELECT coalesce(new_memory, old_memory) FROM history"))


@pytest.fixture(params=["qdrant", "chroma"])
def provider(request):
    return request.param


@pytest.fixture
def ids(provider):
    with mem0_on(provider) as memory:
        said = {"hazelnuts": "usr_42", "almonds": "usr_42", "walnuts": "usr_7"}
        ids = {text: memory.add(text, user_id=user, infer=False)["results"][0]["id"] for text, user in said.items()}
        memory.update(ids["almonds"], "pecans")
        memory.db.save_messages([{"role": "user", "content": "chestnuts"}], "user_id=usr_42")
    forgetctl("init")
    forgetctl("store add mem0 vectors --history history.db")
    return ids


def approval(memory_id):
    request = forgetctl(f"request create --keyspace mem0.mem0 --id {memory_id} --reason asked")
    return f"request approve {request['id']} --yes"


def test_a_subjects_history_and_messages_go_under_the_same_receipt(provider, ids):
    plan, receipt = forgetctl(f"{FORGET} --dry-run"), forgetctl(FORGET)
    assert plan["coverage"] == "full"
    assert receipt["stores"][0]["rows_deleted"] == {"mem0": 2, "history": 3, "messages": 1}
    assert (receipt["scrub"], receipt["coverage"], receipt["proof_hash"]) == ("complete", "full", plan["proof_hash"])
    assert [files_with(text) for text in ["usr_42", "hazelnuts", "almonds", "pecans", "chestnuts"]] == [[]] * 5
    with mem0_on(provider) as memory:
        assert [entry["new_memory"] for entry in memory.history(ids["walnuts"])] == ["walnuts"]


def test_a_request_for_one_memory_takes_its_history_unless_its_owner_is_held(ids):
    approve = approval(ids["almonds"])
    forgetctl("hold add usr_42 --reason dispute")
    assert failure(approve) == "legal_hold"
    forgetctl("hold release usr_42")
    [report] = forgetctl(approve)["receipt"]["stores"]
    assert (report["rows_deleted"], report["out_of_reach"]) == ({"mem0": 1, "history": 2}, ["messages"])
    assert (history(), files_with("pecans"), files_with("almonds")) == (["hazelnuts", "walnuts"], [], [])


def test_the_history_of_a_memory_that_mem0_deleted_is_counted_and_can_be_pruned(provider, ids):
    with mem0_on(provider) as memory:
        memory.delete(ids["hazelnuts"])
    receipt = forgetctl(FORGET)
    assert (receipt["stores"][0]["rows_without_subject"], receipt["coverage"]) == ({"history": 2}, "partial")
    for extent in ["--dry-run", "--yes"]:
        assert forgetctl(f"store prune mem0 {extent}")["stores"][0]["rows_deleted"] == {"history": 2}
    assert (history(), files_with("hazelnuts")) == (["walnuts"], [])


def test_a_prune_leaves_the_history_of_a_store_that_is_not_attached(provider, ids):
    Path("vectors").rename("attached")
    with mem0_on(provider) as memory:
        memory.add("cashews", user_id="usr_9", infer=False)
    Path("vectors").rename("unattached")
    Path("attached").rename("vectors")
    before = history()
    [report] = forgetctl("store prune mem0 --yes")["stores"]
    assert (report["rows_shared"], history()) == ({"history": 1}, before)
    assert "history_may_be_shared" in report["notes"]


@pytest.mark.usefixtures("ids")
def test_the_memories_wait_for_their_history_and_a_rerun_finishes_both():
    with closing(sqlite3.connect("history.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM history").fetchall()
        assert failure(f"{FORGET} --wait 0") == "store_failed"
    forgetctl(f"{FORGET} --defer-scrub")
    forgetctl("store remove mem0")
    forgetctl("scrub")
    [receipt] = forgetctl("receipt list")["receipts"]
    assert receipt["stores"][0]["rows_deleted"] == {"mem0": 2, "history": 3, "messages": 1}
    # The files are scrubbed, but a removed store cannot be checked for rows that have come back.
    assert (receipt["scrub"], files_with("hazelnuts")) == ("limited", [])
    assert receipt["stores"][0]["out_of_reach"] == ["not_checked:store_removed"]


def test_a_history_file_that_lacks_a_memory_is_not_taken_for_its_history(ids):
    with closing(sqlite3.connect("history.db", isolation_level=None)) as db:
        db.execute("DELETE FROM history WHERE memory_id = ?", (ids["hazelnuts"],))
    request = forgetctl("request create --kind access --id usr_42 --reason asked")
    package = forgetctl(f"request approve {request['id']} --dry-run")["package"]
    assert (package["coverage"], package["sources"][1]["out_of_reach"]) == ("partial", ["history"])
    Path("leavers.txt").write_text("usr_42\nusr_7\n")
    receipts = forgetctl("forget subject --from-file leavers.txt --mode delete --yes")["receipts"]
    assert [receipt["stores"][0]["out_of_reach"] for receipt in receipts] == [["history"], []]


def test_stores_that_share_a_history_file_leave_each_others_history(provider, ids):
    forgetctl("store remove mem0")
    Path("vectors").rename("others")
    with mem0_on(provider) as memory:
        memory.add("cashews", user_id="usr_42", infer=False)
    forgetctl("store add mem0 vectors --history history.db")
    forgetctl("store add other others --history history.db")
    before = history()
    forgetctl("store prune mem0 --yes")
    assert forgetctl(approval(ids["walnuts"]))["receipt"]["stores"][0]["rows_shared"] == {"history": 1}
    assert history() == before

    plan, receipt = forgetctl(f"{FORGET} --dry-run"), forgetctl(FORGET)
    assert (receipt["coverage"], receipt["proof_hash"], history()) == ("full", plan["proof_hash"], ["walnuts"])


@pytest.mark.usefixtures("ids")
def test_a_memory_that_is_owned_via_its_run_takes_its_history(provider):
    with mem0_on(provider) as memory:
        memory.add("cashews", run_id="run_1", infer=False)
    with closing(sqlite3.connect("app.db")) as app:
        app.execute("CREATE TABLE runs AS SELECT 'run_1' AS id, 'usr_42' AS user_id")
    Path("app.json").write_text(json.dumps({"tables": {"runs": {"where": "user_id = :subject"}}}))
    forgetctl("store add app app.db --map app.json")
    forgetctl("store add mem0 vectors --history history.db --owned-via app.runs.id")
    assert forgetctl(FORGET)["coverage"] == "full"
    assert (history(), files_with("cashews")) == (["walnuts"], [])


def test_an_empty_chroma_folder_is_not_guessed_at():
    Chroma().write("memories", [])
    forgetctl("init")
    assert failure("store add memory vectors") == "usage"
    assert forgetctl("store add memory vectors --preset mem0")["preset"] == "mem0"


@pytest.mark.parametrize("project", ["default", "second"])
def test_a_hold_covers_the_messages_through_every_store_that_shares_them(ids, project):
    shutil.copytree("vectors", "zz")
    forgetctl(f"store add zz zz --history history.db --project {project}")
    forgetctl("hold add usr_42 --reason dispute --project default")
    with closing(sqlite3.connect("history.db")) as db:
        [(message,)] = db.execute("SELECT id FROM messages")
    request = forgetctl(f"request create --keyspace zz.messages --id {message} --reason asked --project {project}")
    assert failure(f"request approve {request['id']} --yes --project {project}") == "legal_hold"


@pytest.mark.usefixtures("ids")
def test_a_copy_of_a_store_with_the_same_history_is_erased_in_full_and_a_missing_one_blocks_only_itself():
    shutil.copytree("vectors", "copy")
    forgetctl("store add copy copy --history history.db")
    plan, receipt = forgetctl(f"{FORGET} --dry-run"), forgetctl(f"{FORGET} --require-full")
    assert receipt["proof_hash"] == plan["proof_hash"]
    shutil.rmtree("copy")
    assert failure("store prune mem0 --yes") == failure("forget subject usr_7 --mode delete --yes") == "store_failed"
    assert history() == []


@pytest.mark.usefixtures("ids")
def test_a_file_that_knows_none_of_the_memories_is_refused():
    shutil.copy("history.db", "other.db")
    with closing(sqlite3.connect("other.db", isolation_level=None)) as db:
        db.execute("DELETE FROM history")
    assert failure("store add mem0 vectors --history other.db") == "invalid_input"
