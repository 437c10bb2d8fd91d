"""Writes `vec0` tables with sqlite-vec, erases with forgetctl, and reads and searches with sqlite-vec."""

import json
import random
import re
import struct
from pathlib import Path

import pytest

from libraries import connect_with_vec0
from test_libraries import files_with, forgetctl

USERS = ["usr_42", "usr_7", "usr_42-with-a-long-id"]
OTHER_COLUMNS = "small int8[8], bits bit[16], seen boolean, born integer, weight float, title text, +body text"
LAYOUTS = {
    "metadata": "id integer primary key, embedding float[{}], user_id text",
    "partition": "id text primary key, embedding float[{}] distance_metric=cosine, user_id text partition key",
    "auxiliary": "id integer primary key, embedding float[{}], +user_id text",
}


def insert(db, layout, number, user, dimension):
    generator = random.Random(number)
    vector = struct.pack(f"{dimension}f", *(generator.uniform(-1, 1) for _ in range(dimension)))
    text = f"{user}:{number}" * (1 + number % 2)
    values = [f"key{number}" if layout == "partition" else number, vector, user, generator.randbytes(8)]
    values += [generator.randbytes(2), number % 5 == 0, 19_700_000 + number, number / 7, text, text * 9]
    db.execute("INSERT INTO notes VALUES (?, ?, ?, vec_int8(?), vec_bit(?), ?, ?, ?, ?, ?)", values)


def neighbours(db, vector):
    nearest = db.execute("SELECT id FROM notes WHERE embedding MATCH ? AND k = 10", (vector,))
    return [key for (key,) in nearest]


@pytest.mark.parametrize("dimension", [4, 768])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_subjects_rows_and_vectors_go(layout, dimension):
    db = connect_with_vec0("app.db")
    columns = f"{LAYOUTS[layout].format(dimension)}, {OTHER_COLUMNS}, chunk_size=16"
    db.execute(f"CREATE VIRTUAL TABLE notes USING vec0({columns})")
    for number in range(1, 100):
        insert(db, layout, number, USERS[number % 3], dimension)
    rows = db.execute("SELECT * FROM notes").fetchall()
    own, others = [row for row in rows if row[2] == "usr_42"], [row for row in rows if row[2] != "usr_42"]

    forgetctl("init")
    forgetctl("store add app app.db")
    plan = forgetctl("forget subject usr_42 --mode delete --dry-run")
    assert {record["key"] for record in plan["records"]} == {str(row[0]) for row in own}
    receipt = forgetctl("forget subject usr_42 --mode delete --yes")
    assert (receipt["scrub"], receipt["coverage"], receipt["proof_hash"]) == ("complete", "full", plan["proof_hash"])

    assert db.execute("SELECT * FROM notes").fetchall() == others
    assert db.execute("SELECT count(*) FROM notes_chunks WHERE instr(rowids, ?)", (b"\3" + bytes(7),)).fetchone() == (
        0,
    )
    distance = "vec_distance_cosine" if layout == "partition" else "vec_distance_l2"
    for row in own:
        exact = db.execute(f"SELECT id FROM notes ORDER BY {distance}(embedding, ?) LIMIT 10", (row[1],))
        assert neighbours(db, row[1]) == [key for (key,) in exact]
    for number in range(100, 140):
        insert(db, layout, number, "usr_7", dimension)
    assert db.execute("SELECT count(*) FROM notes").fetchone() == (len(others) + 40,)
    db.close()

    # A vector may straddle two pages, so each end is looked for.
    stored = Path("app.db").read_bytes()
    remains = [[row[1][:16], row[1][-16:], row[3], struct.pack("<q", row[6])] for row in own]
    assert not any(part in stored for parts in remains for part in parts)
    assert all(row[1][:16] in stored or row[1][-16:] in stored for row in others if dimension > 4)
    assert not re.search(b"usr_42[^-]", stored)


def test_vectors_are_found_through_another_table_and_one_is_erased_by_request():
    db = connect_with_vec0("app.db")
    db.executescript("""
        CREATE TABLE documents (id INTEGER PRIMARY KEY, author); CREATE VIRTUAL TABLE vectors USING vec0(v float[2]);
        INSERT INTO documents VALUES (1, 'usr_42'), (2, 'usr_7'), (3, 'usr_7');
        INSERT INTO vectors (rowid, v) VALUES (1, '[1, 1]'), (2, '[2, 2]'), (3, '[3, 3]'), (4, '[4, 4]');
    """)
    vectors = {"where": "rowid IN (SELECT id FROM documents WHERE author = :subject)", "id_column": "rowid"}
    tables = {"documents": {"where": "author = :subject"}, "vectors": vectors}
    Path("map.json").write_text(json.dumps({"tables": tables}))
    forgetctl("init")
    forgetctl("store add app app.db --map map.json")

    [report] = forgetctl("forget subject usr_42 --mode delete --yes")["stores"]
    assert (report["rows_deleted"], report["rows_without_subject"]) == ({"documents": 1, "vectors": 1}, {"vectors": 1})
    request = forgetctl("request create --keyspace app.vectors --id 3 --reason asked")
    forgetctl(f"request approve {request['id']} --yes")
    assert db.execute("SELECT rowid FROM vectors WHERE v MATCH '[0, 0]' AND k = 9").fetchall() == [(2,), (4,)]
    assert files_with("usr_42") == []
