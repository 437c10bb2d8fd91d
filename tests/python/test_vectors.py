"""Writes a folder of vectors with its library, erases with forgetctl, and goes on with the library."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from vector_stores import Chroma, Qdrant, Record, embed, mem0_on, recall, record

FORGET = "forget subject usr_42 --mode delete --yes"
either_library = pytest.mark.parametrize("store", [Chroma(), Qdrant()], ids=["chroma", "qdrant"])


def run(line, under=()):
    return subprocess.run([*under, "forgetctl", "--json", *line.split()], capture_output=True, text=True, check=False)


def forgetctl(line, status=0):
    outcome = run(line)
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return json.loads(outcome.stdout)


def failure(line, kind="store_failed"):
    error = json.loads(run(line).stderr)["error"]
    assert error["type"] == kind, error
    return error["message"]


def attach(store, options=""):
    forgetctl("init")
    return forgetctl(f"store add app {store.folder} --preset {store.preset} {options}")


def approve(keyspace, *ids):
    request = forgetctl(f"request create --keyspace {keyspace} --reason asked " + " ".join(f"--id {id}" for id in ids))
    return forgetctl(f"request approve {request['id']} --yes")["receipt"]["stores"][0]


def export(subject):
    lines = subprocess.check_output(["forgetctl", "export", "--subject", subject], text=True).splitlines()
    return [json.loads(line)["row"] for line in lines]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def files_with(*needles):
    return [path for path, data in contents().items() if any(needle in data for needle in needles)]


def halves(forms):
    """A vector may straddle two pages, and then one half of it is still whole."""
    return [half for form in forms for half in (form[: len(form) // 2], form[len(form) // 2 :])]


def sql(script, file="vectors/chroma.sqlite3"):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)


def three_users(count, start=0):
    return [record(number, ["usr_42", "usr_7", "usr_4"][number % 3]) for number in range(start, start + count)]


def others(records):
    return [each for each in records if each.metadata.get("user_id") != "usr_42"]


def erase_and_go_on(store, space="l2"):
    """Two collections, written in several sittings, with updates and deletes both early and late."""
    written = three_users(300)
    rewritten = [Record(each.id, each.metadata, embed(each.id)) for each in written[:30]]
    for records in (written[:150], written[150:], rewritten[:24]):
        store.write("notes", records)
    store.delete("notes", [each.id for each in written[30:36]])
    store.write("chats", three_users(60, start=1002))
    store.write("notes", rewritten[24:])
    store.delete("notes", [each.id for each in written[36:39]])
    before = {name: store.read(name) for name in ("notes", "chats")}
    recall_before = recall(store, "notes", before["notes"], space)
    vectors = [each.vector for each in (written + rewritten + three_users(60, start=1002))[::3]]
    forms = halves(store.stored_forms(np.array(vectors)))
    assert files_with(*forms)

    attach(store)
    assert forgetctl("scan usr_42", 5)["count"] >= 117
    untouched = contents("vectors")
    plan = forgetctl("forget subject usr_42 --mode delete --dry-run")
    assert contents("vectors") == untouched
    receipt = forgetctl(FORGET)

    assert receipt["stores"][0]["rows_deleted"] == plan["stores"][0]["rows_deleted"] == {"notes": 97, "chats": 20}
    assert receipt["scrub"] == "complete"
    assert files_with(b"usr_42", *forms) == []
    assert forgetctl("scan usr_42")["count"] == 0
    for name, records in before.items():
        assert store.read(name) == others(records)
    recall_after = recall(store, "notes", others(before["notes"]), space)
    print(f"recall {recall_before:.3f} before, {recall_after:.3f} after")
    assert recall_after >= recall_before - 0.01
    for name, records in before.items():
        for number in (2000, 2001):
            store.write(name, [record(number, "usr_9")])
            assert store.search(name, [record(number, "usr_9").vector], 200)[0].count(record(number, "").id) == 1
        assert len(store.read(name)) == len(others(records)) + 2
    return plan, receipt


@pytest.mark.parametrize("sync_threshold", [20, 1000], ids=["saved", "only queued"])
@pytest.mark.parametrize("space", ["l2", "ip", "cosine"])
def test_chroma_goes_on_after_an_erasure(space, sync_threshold):
    plan, receipt = erase_and_go_on(Chroma(space=space, sync_threshold=sync_threshold), space)
    assert bool(list(Path("vectors").glob("*/index_metadata.pickle"))) == (sync_threshold == 20)
    assert "indexes_rebuilt" in plan["stores"][0]["notes"]
    assert (receipt["stores"][0]["notes"], receipt["coverage"]) == (plan["stores"][0]["notes"], "full")


def test_qdrant_goes_on_after_an_erasure():
    _, receipt = erase_and_go_on(Qdrant())
    assert "notes" not in receipt["stores"][0]


def test_20000_records_take_under_150_mib():
    store = Chroma(sync_threshold=1000)
    written = [record(number, f"usr_{number % 400}", dimension=32) for number in range(20_000)]
    store.write("notes", written)
    recall_before = recall(store, "notes", written)
    forms = halves(store.stored_forms(np.array([each.vector for each in written[42::400]])))
    attach(store)

    outcome = run(FORGET, under=["time", "--format", "%M"])

    kib = int(outcome.stderr.splitlines()[-1])
    assert json.loads(outcome.stdout)["stores"][0]["rows_deleted"] == {"notes": 50}
    assert kib < 150 * 1024
    assert files_with(b"usr_42", *forms) == []
    assert store.read("notes") == others(written)
    recall_after = recall(store, "notes", others(written))
    print(f"{kib} KiB; recall {recall_before:.3f} before, {recall_after:.3f} after")
    assert recall_after >= recall_before - 0.02
    store.write("notes", [late := record(20_000, "usr_9", dimension=32)])
    assert store.search("notes", [late.vector], 1) == [[late.id]]


def test_what_chroma_itself_left_goes_though_no_record_matches():
    store = Chroma()
    store.write("notes", three_users(30))
    store.write("dropped", [record(number, "usr_42", tags=["usr_42 tagged"]) for number in range(12)])
    store.delete("notes", [each.id for each in three_users(30)[::3]])
    with store.client() as client:
        client.delete_collection("dropped")
    # Chroma fills the room after the last node with whatever its memory held.
    for nodes in Path("vectors").glob("*/data_level0.bin"):
        nodes.write_bytes(nodes.read_bytes()[:-14] + b"usr_42 planted")
    Path("vectors/README").write_text("not Chroma's")
    attach(store)
    assert [Path(finding["path"]).name for finding in forgetctl("scan planted", 5)["findings"]] == [
        "data_level0.bin"
    ] * 2

    assert forgetctl(FORGET)["stores"][0]["rows_deleted"] == {}

    assert files_with(b"usr_42") == []
    assert sorted(path.name for path in Path("vectors").iterdir()) == ["README", "chroma.sqlite3"]
    assert store.read("notes") == others(three_users(30))


def test_the_index_that_chroma_builds_anew_holds_nothing_of_the_subject():
    store = Chroma(space="cosine")
    store.write("notes", written := three_users(60))
    forms = halves(store.stored_forms(np.array([each.vector for each in written[::3]])))
    attach(store)
    forgetctl(FORGET)
    # Not in this process, whose memory holds the subject's data and would fill the index's unused room.
    script = f"from vector_stores import Chroma; Chroma({str(Path('vectors').resolve())!r}).read('notes')"
    subprocess.run([sys.executable, "-Bc", script], cwd=Path(__file__).parent, check=True)
    assert list(Path("vectors").glob("*/index_metadata.pickle"))
    assert files_with(b"usr_42", *forms) == []


def test_chromas_writes_that_change_nothing_stay_so():
    store = Chroma(sync_threshold=10)
    store.write("notes", written := three_users(12))
    with store.collection("notes") as notes:
        notes.add(ids=[written[1].id], embeddings=[embed("a second add")])
        notes.update(ids=["absent"], embeddings=[embed("an update of nothing")])
        notes.update(ids=[written[2].id], metadatas=[{"seen": True}])
        notes.update(ids=[written[4].id], embeddings=[embed("a real update")])
        notes.delete(["absent"])
    store.delete("never-written", ["absent"])
    before = store.read("notes")
    attach(store)
    forgetctl(FORGET)
    forgetctl("scrub --rewrite")
    assert store.read("notes") == others(before)
    with store.collection("notes") as notes:
        assert len(notes.get(where_document={"$contains": "usr_7 said"})["ids"]) == 4


def test_collections_of_one_name_in_two_databases_are_told_apart():
    def in_archive(client):
        client.set_database("archive")
        return client.get_or_create_collection("notes", metadata={"hnsw:space": "cosine", "hnsw:sync_threshold": 2})

    store = Chroma()
    store.write("notes", written := three_users(3))
    with store.client() as client:
        client._admin_client.create_database("archive")
        owners = [{"user_id": user} for user in ("usr_42", "usr_42", "usr_7")]
        in_archive(client).add([each.id for each in written], [[1.0, 2.0], [2.0, 1.0], [3.0, 4.0]], owners)
    attach(store)
    assert forgetctl(FORGET)["stores"][0]["rows_deleted"] == {"notes": 1, "default_tenant/archive/notes": 2}
    assert store.read("notes") == others(written)
    with store.client() as client:
        assert in_archive(client).get(include=["embeddings"])["embeddings"].tolist() == [[3.0, 4.0]]


@pytest.mark.parametrize("provider", ["qdrant", "chroma"])
def test_mem0_loses_one_memory_and_then_one_user(provider):
    def said(memory, user):
        return sorted(each["memory"] for each in memory.get_all(filters={"user_id": user})["results"])

    ids = {}
    with mem0_on(provider) as memory:
        for user, texts in {"usr_42": ["Ana! likes Oslo!", "Ana! hates figs"], "usr_7": ["Bo! likes Rome!"]}.items():
            for text in texts:
                ids[text] = memory.add("draft", user_id=user, infer=False)["results"][0]["id"]
                memory.update(ids[text], text)
    forgetctl("init")
    assert forgetctl("store add app vectors --preset mem0")["covered"] == ["mem0", "mem0_entities"]
    assert forgetctl("forget subject usr_42 --mode delete --dry-run")["stores"][0]["out_of_reach"] == ["history"]
    forgetctl("store add app vectors --preset mem0 --history history.db")
    one_memory = {"mem0": 1, "mem0_entities": 1, "history": 2}

    # The entity that the other memory also names stays, and is counted.
    report = approve("app.mem0", ids["Ana! likes Oslo!"])
    assert (report["rows_deleted"], report["rows_shared"]) == (one_memory, {"mem0_entities": 1})
    assert files_with(b"Oslo") == []
    with mem0_on(provider) as memory:
        assert said(memory, "usr_42") == ["Ana! hates figs"]

    receipt = forgetctl(FORGET)
    assert (receipt["stores"][0]["rows_deleted"], receipt["coverage"]) == (one_memory, "full")
    assert files_with(b"usr_42", b"Ana!", b"figs") == []
    with mem0_on(provider) as memory:
        assert (said(memory, "usr_42"), said(memory, "usr_7")) == ([], ["Bo! likes Rome!"])
        memory.add("back again", user_id="usr_42", infer=False)
        assert memory.search("back again", filters={"user_id": "usr_42"})["results"][0]["memory"] == "back again"


@either_library
def test_a_receipt_counts_what_stays(store):
    written = [
        record(0, "usr_42", cc="usr_7"),
        record(1, "", user_id=["usr_42"]),
        record(2, "", user_id=["usr_42", "usr_7"]),
        record(3, "", user_id=["usr_42", "usr_4"]),
        record(4, "usr_7", cc="usr_42"),
        record(5, ""),
        record(6, "usr_420"),
        record(7, "", user_id=42),
    ]
    store.write("notes", written)
    store.write("inbox-usr_42", [record(0, "usr_7")])
    store.write("inbox-usr_421", [record(0, "usr_7")])
    attach(store)
    forgetctl("hold add usr_7 --reason litigation")
    assert [row["id"] for row in export("usr_42")] == [each.id for each in written[:2]]
    failure(FORGET + " --require-full", "partial_coverage")

    report = forgetctl(FORGET)["stores"][0]

    assert report["rows_deleted"] == {"notes": 2}
    assert (report["rows_held"], report["rows_without_subject"]) == ({"notes": 1}, {"notes": 1})
    assert report["rows_shared"] == {"notes": 2, "collection_metadata": 1}
    assert forgetctl("forget subject 42 --mode delete --yes")["stores"][0]["rows_deleted"] == {"notes": 1}
    request = forgetctl(f"request create --keyspace app.notes --id {written[4].id} --reason asked")
    failure(f"request approve {request['id']} --yes", "legal_hold")
    assert approve("app.notes", written[3].id)["rows_deleted"] == {"notes": 1}
    assert store.read("notes") == [written[at] for at in (2, 4, 5, 6)]


@either_library
def test_a_list_an_export_and_a_request_name_exactly_their_records(store):
    store.write("Notes", written := three_users(6))
    store.write("notes", written)
    attach(store)
    row = export("usr_7")[0]
    assert Record(row["id"], row.get("metadata") or row["payload"], row["vector"]) == written[1]
    found = [(each["table"], each["column"], each["key"]) for each in forgetctl("scan usr_7", 5)["findings"]]
    assert ("notes", "user_id", written[1].id) in found
    assert "usr_42" in failure("forget subject USR_42 --mode delete --yes", "ambiguous_subject")

    assert approve("app.notes", written[1].id)["rows_deleted"] == {"notes": 1}
    Path("ids").write_text("usr_42\nusr_4\n")
    receipts = forgetctl("forget subject --from-file ids --mode delete --yes")["receipts"]

    assert [receipt["stores"][0]["rows_deleted"] for receipt in receipts] == [{"Notes": 2, "notes": 2}] * 2
    assert (store.read("Notes"), store.read("notes")) == ([written[1], written[4]], [written[4]])


def test_chromas_key_is_chosen_and_its_other_places_are_counted():
    store = Chroma()
    store.write("notes", written := [record(0, "usr_7", author="usr_42"), record(1, "usr_42", author="usr_7")])
    with store.client() as client:
        client.create_collection("owned", metadata={"owner": "usr_42"}, embedding_function=None)
        client.create_collection("keyed", embedding_function=None).add(["a"], [[1.0]], [{"author": "x", "usr_42": 1}])
    sql("CREATE TABLE extra (note); INSERT INTO extra VALUES ('x')")
    attach(store, "--key author")

    report = forgetctl(FORGET)["stores"][0]

    assert (report["rows_shared"], report["uncovered"]) == (
        {"notes": 1, "keyed": 1, "collection_metadata": 2},
        ["extra"],
    )
    assert store.read("notes") == written[1:]
    failure("store add other vectors --preset mem0 --key author", "usage")


@either_library
def test_a_running_library_fails_the_store_until_it_stops(store):
    store.write("notes", three_users(12))
    attach(store)
    with store.client():
        before = subprocess.check_output("find vectors -type f | sort | xargs sha256sum", shell=True)
        for line in ("forget subject usr_42 --mode delete --dry-run", FORGET):
            assert re.search("app.*stop it first", failure(line))
        assert len(export("usr_42")) == 4
        assert subprocess.check_output("find vectors -type f | sort | xargs sha256sum", shell=True) == before
    assert forgetctl(FORGET)["stores"][0]["rows_deleted"] == {"notes": 4}


def test_a_plain_id_in_two_collections_is_refused_until_they_are_said_to_share_ids():
    with mem0_on("qdrant") as memory:
        memory.add("hazelnuts", user_id="17", infer=False)
    shutil.copytree("vectors/collection/mem0", "vectors/collection/other")
    meta = json.loads(Path("vectors/meta.json").read_text())
    meta["collections"]["other"] = meta["collections"]["mem0"]
    Path("vectors/meta.json").write_text(json.dumps(meta))
    forgetctl("init")
    forgetctl("store add memory vectors --preset mem0")
    forget = "forget subject 17 --mode delete --yes"
    assert "ambiguous_subject" in run(forget).stderr
    forgetctl("store add memory vectors --preset mem0 --same-ids-as memory")
    assert forgetctl(forget)["stores"][0]["rows_deleted"] == {"mem0": 1, "other": 1}


def test_a_qdrant_folder_without_its_lock_is_out_of_reach_unless_it_is_said_to_be_stopped(monkeypatch):
    monkeypatch.delenv("FORGETCTL_STOPPED")
    Qdrant().write("notes", three_users(3))
    Path("vectors/.lock").unlink()
    attach(Qdrant())
    for line in ("forget subject usr_42 --mode delete --dry-run", FORGET):
        for option, is_admitted in [("", True), ("--stopped", False)]:
            [report] = forgetctl(f"{line} {option}")["stores"]
            assert report["notes"] == ["running_not_checked"]
            assert ("running_library" in report["out_of_reach"]) == is_admitted


def change(name, edit):
    def damage():
        (path,) = Path("vectors").glob(f"*/{name}")
        path.write_bytes(edit(path.read_bytes()))

    return damage


def halve(name):
    return change(name, lambda data: data[: len(data) // 2])


POINTS = "vectors/collection/notes/storage.sqlite"
FAULTS = {
    "a later migration": (Chroma, lambda: sql("INSERT INTO migrations VALUES ('metadb', 7, '', '', '')"), "metadb 7"),
    "a later index": (Chroma, change("header.bin", lambda data: b"\2" + data[1:]), "header.bin: it is of version 2"),
    **{
        f"half of {name}": (Chroma, halve(name), f"{name}: .* cut off")
        for name in ("header.bin", "data_level0.bin", "length.bin", "link_lists.bin", "index_metadata.pickle")
    },
    "no pickle": (
        Chroma,
        change("index_metadata.pickle", lambda _: b"{}"),
        "index_metadata.pickle: it is not a pickle",
    ),
    "a lost index": (Chroma, lambda: shutil.rmtree(next(Path("vectors").glob("*-*"))), "has no vector"),
    "an unapplied write": (Chroma, lambda: sql("UPDATE max_seq_id SET seq_id = 11"), "its last writes"),
    "a linked backup": (
        Chroma,
        lambda: Path("copy").hardlink_to(next(Path().glob("vectors/*/length.bin"))),
        "hard links",
    ),
    "no Chroma folder": (Chroma, lambda: shutil.rmtree("vectors"), "cannot open .*vectors"),
    "other points": (Qdrant, lambda: sql("ALTER TABLE points ADD version", POINTS), "storage.sqlite is in a format"),
    "half a point": (
        Qdrant,
        lambda: sql("UPDATE points SET point = substr(point, 1, 200) WHERE rowid = 2", POINTS),
        "storage.sqlite: the pickle is cut off",
    ),
    "a lost collection": (Qdrant, lambda: Path(POINTS).unlink(), "storage.sqlite is missing"),
    "an older storage": (Qdrant, lambda: Path(POINTS).with_suffix(".dbm").touch(), "storage.dbm is not a file that"),
    "no Qdrant folder": (Qdrant, lambda: shutil.rmtree("vectors"), "cannot open .*vectors"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_fails_the_store_by_name_and_changes_nothing(fault):
    library, damage, cause = FAULTS[fault]
    library().write("notes", three_users(12))
    attach(library())
    shutil.copytree("vectors", "sound")
    damage()
    before = contents("vectors")

    for line in ("forget subject usr_42 --mode delete --dry-run", FORGET):
        assert re.search(f"app.*{cause}", failure(line))

    assert contents("vectors") == before
    assert "erasure_unfinished" in [problem["type"] for problem in forgetctl("check", 5)["problems"]]
    shutil.rmtree("vectors", ignore_errors=True)
    Path("sound").rename("vectors")
    assert forgetctl(FORGET)["stores"][0]["rows_deleted"] == {"notes": 4}
