use serde_json::json;

use crate::app::*;
use crate::world::*;

#[test]
fn langgraph_threads_go_whole_unless_shared() {
    let (world, app) = with_file(
        r#"CREATE TABLE checkpoints (thread_id TEXT, metadata BLOB); CREATE TABLE writes (thread_id TEXT);
           INSERT INTO checkpoints SELECT column1, CAST(column2 AS BLOB) FROM (VALUES ('own', '{"user_id": 42}'), ('own', '{}'),
               ('both', '{"user_id": "42"}'), ('both', '{"user_id": "7"}'), ('chat-42', '{}'), ('chat-421', '{}'), ('stray', NULL));
           INSERT INTO writes SELECT DISTINCT thread_id FROM checkpoints"#,
    );
    assert_eq!(world.ok(&format!("{ADD} --preset langgraph-checkpoints"))["rows_without_subject"], 6);
    let report = erase(&world, "42");
    assert_eq!(
        [&report["rows_deleted"], &report["rows_shared"]],
        [&json!({"checkpoints": 2, "writes": 1}), &json!({"checkpoints": 2, "writes": 1})]
    );
    assert_eq!(
        world.ok(&format!("{ADD} --preset langgraph-checkpoints --pattern chat-{{subject}}"))["rows_without_subject"],
        2
    );
    erase(&world, "42");
    assert_eq!(remaining(&app, "thread_id", "writes"), "both chat-421 stray");
}

#[test]
fn a_langgraph_namespace_is_matched_label_by_label() {
    let (world, app) = with_file(
        "CREATE TABLE store (prefix TEXT); INSERT INTO store VALUES ('m.a_'), ('m.a_.x'), ('m.ab'), ('m.a_b'), ('m.ab.c'), ('n.a_')",
    );
    world.ok(&format!("{ADD} --preset langgraph-store --pattern m.{{subject}}"));
    world.fails_saying("forget subject AB --mode delete --yes", "ambiguous_subject", "\"ab\"");
    assert_eq!(
        [erase(&world, "ab.c")["rows_deleted"].clone(), erase(&world, "a_")["rows_deleted"].clone()],
        [json!({}), json!({"store": 2})]
    );
    assert_eq!(remaining(&app, "prefix", "store"), "m.ab m.a_b m.ab.c n.a_");
}

#[test]
fn a_mem0_scope_is_matched_with_its_escapes() {
    let (world, app) = with_file(
        "CREATE TABLE history (memory_id); CREATE TABLE messages (id, session_scope);
         INSERT INTO messages VALUES (1, 'agent_id=x&user_id=a%26b%3D%25'), (2, 'user_id=a'), (3, 'agent_id=a'), (4, 'user_id=ab'), (5, 'run_id=user_id%3Da')",
    );
    assert_eq!(world.ok(&format!("{ADD} --preset mem0-history"))["rows_without_subject"], 2);
    erase(&world, "a");
    assert_eq!(remaining(&app, "id", "messages"), "1 3 4 5");
    erase(&world, "a&b=%");
    assert_eq!(remaining(&app, "id", "messages"), "3 4 5");
}

#[test]
fn the_agno_preset_covers_tables_made_later_but_not_the_applications_own() {
    let (world, app) = with_file(
        "CREATE TABLE agno_schema_versions (table_name); CREATE TABLE orders (user_id); INSERT INTO orders VALUES ('a')",
    );
    world.ok(&format!("{ADD} --preset agno"));
    app.execute_batch(
        "CREATE TABLE agno_memories AS SELECT 'a' AS user_id; CREATE TABLE my_sessions AS SELECT 'a' AS user_id;
         INSERT INTO agno_schema_versions VALUES ('my_sessions')",
    )
    .unwrap();
    let report = erase(&world, "a");
    assert_eq!(
        [&report["rows_deleted"], &report["uncovered"]],
        [&json!({"agno_memories": 1, "my_sessions": 1}), &json!(["orders"])]
    );
}

#[test]
fn a_request_for_a_langgraph_thread_takes_its_writes_and_a_late_write_is_an_orphan() {
    let (world, app) = with_file(
        r#"CREATE TABLE checkpoints (thread_id TEXT, metadata); CREATE TABLE writes (thread_id TEXT);
           INSERT INTO checkpoints VALUES ('both', '{"user_id": "ida"}'), ('both', '{"user_id": "jon"}'), ('script', '{}');
           INSERT INTO writes VALUES ('both'), ('both'), ('script')"#,
    );
    world.ok(&format!("{ADD} --preset langgraph-checkpoints"));
    let receipt = world.ok(&approval(&world, "app.checkpoints", "both"))["receipt"].clone();
    assert_eq!(
        [&receipt["stores"][0]["rows_deleted"], &receipt["coverage"]],
        [&json!({"checkpoints": 2, "writes": 2}), &json!("full")]
    );
    app.execute_batch("INSERT INTO writes VALUES ('both')").unwrap();
    assert_eq!(erase(&world, "ida")["rows_without_subject"], json!({"checkpoints": 1, "writes": 2}));
    world.ok("store prune app --yes");
    assert_eq!(remaining(&app, "thread_id", "writes"), "script");
}

#[test]
fn a_mem0_scope_without_escapes_is_matched_where_it_can_be_nobody_elses() {
    let (world, app) = with_file(
        "CREATE TABLE history (memory_id); CREATE TABLE messages (id, session_scope);
         INSERT INTO messages VALUES (1, 'run_id=r&user_id=r&d'), (2, 'user_id=r%26d'), (3, 'user_id=r'), (4, 'user_id=100%'), (5, 'user_id=r%2526d')",
    );
    world.ok(&format!("{ADD} --preset mem0-history"));
    for (subject, left) in [("r", "1 2 4 5"), ("r%26d", "1 2 4"), ("r&d", "4")] {
        assert_eq!(erase(&world, subject)["out_of_reach"], json!(["vector_store"]));
        assert_eq!(remaining(&app, "id", "messages"), left, "{subject}");
    }
    assert_eq!((&world.delete_subject("100%")["coverage"], count(&app, "messages")), (&json!("partial"), 0));
}

#[test]
fn the_history_of_mem0_for_javascript_is_reached_by_request() {
    let (world, app) = with_file(
        "CREATE TABLE memory_history (memory_id, new_value); INSERT INTO memory_history VALUES ('m1', 'a'), ('m2', 'b')",
    );
    assert_eq!(world.ok(&format!("{ADD} --preset mem0-history"))["uncovered"], json!(["memory_history"]));
    world.ok(&approval(&world, "app.memory_history", "m1"));
    assert_eq!(remaining(&app, "memory_id", "memory_history"), "m2");
    app.execute_batch("DROP TABLE memory_history").unwrap();
    world.fails_saying(&format!("{ADD} --preset mem0-history"), "invalid_input", "none of the map's tables");
}

#[test]
fn agnos_spans_go_with_their_traces() {
    let (world, app) = with_file(
        "CREATE TABLE agno_schema_versions (table_name); INSERT INTO agno_schema_versions VALUES ('my_spans');
         CREATE TABLE agno_traces (trace_id TEXT PRIMARY KEY, user_id); CREATE TABLE my_spans (trace_id REFERENCES agno_traces);
         INSERT INTO agno_traces VALUES ('a', 'ida'), ('b', 'jon'), ('c', 'jon'); INSERT INTO my_spans VALUES ('a'), ('a'), ('b'), ('c')",
    );
    world.ok(&format!("{ADD} --preset agno"));
    assert_eq!(erase(&world, "ida")["rows_deleted"], json!({"agno_traces": 1, "my_spans": 2}));
    world.ok(&approval(&world, "app.agno_traces", "b"));
    assert_eq!(remaining(&app, "trace_id", "my_spans"), "c");
}
