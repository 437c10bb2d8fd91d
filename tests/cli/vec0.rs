//! Vector tables that cannot be erased truly. Those that can are tested with sqlite-vec itself, in `tests/python/`.

use serde_json::json;

use crate::app::*;
use crate::world::*;

/// Neither module is in this build, so the schema is written as their own SQLite would have left it.
fn with_definition(kind: &str, definition: &str, more: &str) -> World {
    let (world, app) =
        with_file(&format!("CREATE TABLE notes (user, embedding); INSERT INTO notes VALUES ('ida', 'v'); {more}"));
    app.execute_batch("PRAGMA writable_schema = ON").unwrap();
    let sql = if kind == "index" {
        "UPDATE sqlite_schema SET sql = ?1 WHERE name = 'vectors'"
    } else {
        "INSERT INTO sqlite_schema VALUES ('table', 'vectors', 'vectors', 0, ?1)"
    };
    app.execute(sql, [definition]).unwrap();
    world
}

#[test]
fn a_layout_that_is_not_known_is_refused_by_name_and_limits_the_scrub() {
    let newer = "CREATE TABLE vectors_info (key, value); INSERT INTO vectors_info VALUES ('CREATE_VERSION', 'v0.2.0')";
    for (columns, more, cause) in [
        ("user text, embedding float[4]", newer, "v0.2.0"),
        ("user text, embedding float[4] indexed by diskann(n=8)", "", "column embedding"),
        ("user text, embedding float[4]", "", "vectors_rowids"),
    ] {
        let world = with_definition("table", &format!("CREATE VIRTUAL TABLE vectors USING vec0({columns})"), more);
        world.write("map.json", json!({"tables": {"vectors": by_user()}}).to_string());
        let refusal = stderr(&world.run(&format!("{ADD} --map map.json")));
        assert!(refusal.contains("vector table \"vectors\"") && refusal.contains(cause), "{refusal}");
        attach(&world, json!({"notes": by_user()}));
        assert_eq!(erase(&world, "ida")["out_of_reach"], json!(["vector_table:vectors"]));
    }
}

#[test]
fn a_table_with_libsqls_vector_index_is_refused_by_name() {
    let definition = "CREATE INDEX vectors ON notes (libsql_vector_idx(embedding))";
    let world = with_definition("index", definition, "CREATE INDEX vectors ON notes (embedding)");
    assert_warns(&attach(&world, json!({"notes": by_user()})), "libsql_vector_idx");
    assert_store_fails(&world, &delete("ida"), "libsql_vector_idx");
}
