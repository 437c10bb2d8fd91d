use chrono::TimeDelta;
use serde_json::json;

use crate::world::*;

fn fact(rest: &str) -> String {
    format!(r#"{{"type":"fact","subject_id":"s","predicate":"p","value":1{rest}}}"#) + "\n"
}

fn import(world: &World, content: impl AsRef<[u8]>) -> serde_json::Value {
    world.write("in.json", content);
    let counts = world.ok("import in.json");
    world.remove("in.json");
    counts
}

#[test]
fn whatever_an_application_stored_survives_export_and_import() {
    let world = World::with_sample();
    world.sql(&format!(
        r#"INSERT INTO facts (id, project_id, subject_id, predicate, value, qualifiers, confidence, version, valid_to, embedding, extra, salt) VALUES
             ('ABC', 'p', 's', CAST(x'ff00' AS TEXT), 'not json', '{{ "a" :
              1.10 }}', 9e999, 'high', 'some day', x'0001', '[1]', 'text'),
             ('{}', 'p', 's', char(0, 27, 34, 92, 10), x'c328', '{}', 1e-7, 9007199254740993, 17, '[0.1,2]', 'null', x'');
           INSERT INTO events (id, project_id, subject_id, kind, payload, recorded_at) VALUES ('e', 'p', 's', '', '"\ud800"', NULL)"#,
        uuid(1),
        "[".repeat(200) + &"]".repeat(200),
    ));
    let export = world.export();
    assert!(
        export.contains(r#""predicate":{"$base64":"/wA="},"value":"not json","qualifiers":{"a":1.10}"#),
        "{export}"
    );
    let copy = World::new();
    assert_eq!(import(&copy, &export)["imported"], 13);
    assert_eq!(copy.export(), export);
    assert_eq!(import(&world, &export)["skipped_existing"], 13);
}

#[test]
fn numbers_keep_every_digit() {
    let world = World::new();
    let digits = ["123456789012345678901234567890", "0.1000000000000000000001", "1e400", "-0.0"];
    let line = format!(
        r#"{{"type":"fact","subject_id":"s","predicate":"p","value":[{}],"confidence":{},"version":{},"more":{}}}"#,
        digits.join(" , "),
        digits[1],
        digits[0],
        digits[2]
    );
    import(&world, line + &fact(r#","confidence":0.90"#));
    let export = world.export();
    for part in [
        format!(r#""value":[{}]"#, digits.join(",")),
        format!(r#""confidence":{}"#, digits[1]),
        format!(r#""version":{}"#, digits[0]),
        r#""extra":{"more":1e400}"#.into(),
    ] {
        assert!(export.contains(&part), "{part} is not in {export}");
    }
    assert_eq!(count(&world.app(), "facts WHERE confidence = 0.9"), 1);
}

#[test]
fn an_import_can_be_repeated_and_counts_a_differing_record_apart() {
    let world = World::new();
    let with_id = |confidence| fact(&format!(r#","id":"{}","confidence":{confidence}"#, uuid(10)));
    assert_eq!(import(&world, fact("") + &with_id(1))["imported"], 2);
    let counts = import(&world, fact("") + &with_id(1).replace("0a-", "0A-") + &with_id(0));
    assert_eq!(
        counts,
        json!({"imported": 0, "skipped_existing": 2, "skipped_differing": 1, "skipped_erased": 0, "skipped_store_rows": 0,
               "skipped_without_subject": 0, "skipped_relations": 0})
    );
    assert_eq!(world.record(&uuid(10))["project_id"], "default");
}

#[test]
fn a_bad_record_is_named_and_nothing_goes_in() {
    let world = World::new();
    world.write("good.json", fact(""));
    for (bad, field) in [
        (fact(r#","id":"17""#), "id"),
        (fact(r#","status":"Active""#), "status"),
        (fact(r#","valid_to":"01/02/2026""#), "valid_to"),
        (fact(r#","confidence":"0,9""#), "confidence"),
        (fact(r#","value":2"#), "value"),
        (fact(r#","Project_ID":"p""#), "Project_ID"),
        (fact(&format!(r#","project_id":"{}""#, "é".repeat(257))), "project_id"),
        (fact("").replace(r#""s""#, r#"" ""#), "subject_id"),
        (fact("").replace(r#""predicate":"p","#, ""), "predicate"),
        (fact("").replace("fact", "note"), "type"),
        (r#"{"results":[{"memory":"m","agent_id":null}]}"#.to_owned(), "user_id"),
        (r#"{"results":[{"memory":"m","user_id":"s","event":"DELETE"}]}"#.to_owned(), "event"),
        (r#"[{"memory_id":"1","new_memory":"m","user_id":"s"}]"#.to_owned(), "memory"),
        (r#"{"results":[{"userId":"s"}]}"#.to_owned(), "memory"),
        (r#"{"keys":[{"prefix":"hk"}]}"#.to_owned(), "type"),
        (r#"{"results":[],"notes":[{"source":"a"}]}"#.to_owned(), "notes"),
    ] {
        world.write("bad.json", format!("{}\n{bad}", fact(r#","version":2"#)));
        let error = world.fails("import good.json bad.json", "invalid_input");
        assert!(
            error["field"] == field && text(&error["message"]).starts_with("bad.json, line 3 (record 2): "),
            "{error}"
        );
    }
    for (bad, cause) in [
        (&b"Exported today\n"[..], "expected a JSON object"),
        (b"{\"type\":\"fact\",", "ends inside"),
        (b"[{\"a\":\"\xe9\"}]", "UTF-8"),
        (b"[1]", "a record"),
        (b"{\"a\" 1}", "malformed"),
    ] {
        world.write("bad.json", bad);
        world.fails_saying("import good.json bad.json", "invalid_input", cause);
    }
    world.fails_saying("import good.json absent.json", "io_error", "absent.json");
    assert_eq!(world.export(), "");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = std::fs::read_to_string(SAMPLE).unwrap();
    let records: Vec<_> = clean.lines().map(|line| parse(line.as_bytes())).collect();
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(to_bytes).collect();
    let world = World::with_sample();
    for variant in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n\r\n").into_bytes(),
        clean.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        format!("[\n{}\n]", clean.trim_end().replace('\n', " ,\n")).replace("\":", "\" :\t").into_bytes(),
        clean
            .replace("2026-03-02T09:14:00Z", "2026-03-02 10:14:00+01:00")
            .replace("2026-05-11T16:40:00Z", "2026/05/11 16:40")
            .into_bytes(),
    ] {
        assert_eq!(import(&world, variant)["skipped_existing"], records.len());
    }
}

#[test]
fn replies_of_haki_and_mem0_import_at_any_size() {
    let world = World::new();
    let memory = |number| json!({"id": uuid(number), "memory": "m".repeat(20_000), "user_id": "s", "agent_id": "a", "created_at": "2026-01-01T01:00:00+01:00"});
    assert_eq!(
        import(&world, json!({"results": Vec::from_iter((1..=1_000).map(memory))}).to_string())["imported"],
        1_000
    );
    let conflicts =
        json!({"age": 0.5, "conflicts": [{"id": uuid(2_000), "subject_id": "s", "fact_ids": []}], "open_count": 1});
    let trace = json!({"trace_id": uuid(2_001), "subject_id": "s", "query": "q", "facts": [], "token_count": 3});
    assert_eq!(import(&world, format!("{conflicts:#}{trace:#}"))["imported"], 2);
    let first = world.record(&uuid(1));
    assert_eq!(
        [&first["predicate"], &first["recorded_from"], &first["extra"]["agent_id"]],
        ["memory", "2026-01-01T00:00:00Z", "a"]
    );
    assert_eq!(world.record(&uuid(2_001))["extra"], json!({"facts": [], "token_count": 3}));
}

#[test]
fn every_shape_of_mem0s_lists_gives_the_same_fact() {
    let spellings = [("user_id", "created_at"), ("userId", "createdAt"), ("user_id", "createdAt")];
    for (user, created) in spellings {
        let world = World::new();
        let memory = |number| json!({"id": uuid(number), "memory": "rows", user: "kim", created: "2024-07-20T01:00:00-07:00", "score": 0.4});
        let relations = json!([{"source": "kim", "relationship": "rows", "destination": "boat"}]);
        let shapes = [
            memory(1),
            json!([memory(2)]),
            json!({"results": [memory(3)], "relations": null}),
            json!({"results": [memory(4), {"id": uuid(9), "memory": "be brief", "agentId": "a"}], "relations": relations}),
            json!({"memories": [memory(5)], "entities": ["boat"]}),
            json!({"count": 1, "next": null, "results": {"results": [memory(6)], "relations": relations}}),
            json!([{"results": [memory(7)]}, {"results": [memory(8)]}]),
        ];
        let counts = import(&world, shapes.map(|shape| format!("{shape:#}")).concat());
        assert_eq!([&counts["imported"], &counts["skipped_relations"], &counts["skipped_without_subject"]], [8, 3, 1]);
        assert_eq!(counts["warnings"].as_array().unwrap().len(), 2, "{counts}");
        for fact in world.records() {
            assert_eq!(
                [&fact["subject_id"], &fact["value"], &fact["recorded_from"]],
                ["kim", "rows", "2024-07-20T08:00:00Z"]
            );
        }
    }
}

#[test]
fn missing_pages_are_warned_of() {
    let world = World::new();
    for page in 1..=3 {
        let next = if page < 3 { json!(format!("/v2/memories/?page={}", page + 1)) } else { json!(null) };
        let results = [0, 10].map(|offset| json!({"id": uuid(page + offset), "memory": "m", "user_id": "kim"}));
        world.write(&page.to_string(), json!({"count": 6, "next": next, "results": results}).to_string());
    }
    for pages in ["1", "3", "1 3", "1 2", "1 1 2"] {
        assert!(text(&world.ok(&format!("import {pages}"))["warnings"][0]).starts_with("pages are missing"), "{pages}");
    }
    assert!(world.ok("import 3 1 2")["warnings"].is_null());
}

#[test]
fn hakis_list_of_traces_imports_and_a_full_one_is_warned_of() {
    let world = World::new();
    let trace = |number| json!({"id": uuid(number), "project_id": "p", "subject_id": "kim", "query": "q", "token_count": 9, "created_at": "2026-02-01T00:00:00Z"});
    let list = |length| json!({"traces": Vec::from_iter((1..=length).map(trace))}).to_string();
    let counts = import(&world, list(49));
    assert_eq!((&counts["imported"], counts.get("warnings")), (&json!(49), None));
    assert!(text(&import(&world, list(50))["warnings"][0]).contains("newest 50"));
    assert_eq!(world.delete_subject("kim")["traces_deleted"], 50);
}

#[test]
fn a_value_is_whole_wherever_a_read_ends() {
    let (world, record) = (World::new(), fact(r#","more":[-1.5e+10,true,"é\ud83d"]"#));
    for inside in 1..=30 {
        let padding = " ".repeat((256 << 10) - record.len() + inside);
        world.write(&inside.to_string(), padding + &record);
    }
    let counts = world.ok(&format!("import {}", Vec::from_iter((1..=30).map(|name| name.to_string())).join(" ")));
    assert_eq!([&counts["imported"], &counts["skipped_existing"]], [1, 29]);
}

#[test]
fn erased_data_does_not_come_back() {
    let world = World::with_sample();
    world.delete_subject("usr_42");
    world.ok(&format!("forget fact {LANGUAGE} --mode delete --yes --cascade"));
    let counts = world.ok(&format!("import '{SAMPLE}'"));
    assert_eq!([&counts["imported"], &counts["skipped_erased"], &counts["skipped_existing"]], [0, 9, 1]);
    world.assert_gone("hazelnuts");

    let dated = |rest: &str| import(&world, fact(rest).replace(r#""s""#, r#""usr_42""#))["imported"].clone();
    let at = |delta| format!(r#","recorded_from":"{}""#, ago(delta));
    assert_eq!([dated(""), dated(&at(TimeDelta::days(1))), dated(&at(TimeDelta::days(-1)))], [0, 0, 0]);
    assert_eq!(dated(&format!(r#"{},"id":"{}""#, at(TimeDelta::zero()), ALLERGY.to_uppercase())), 0);
    assert_eq!(dated(&at(TimeDelta::zero())), 1);
}

#[test]
fn input_past_a_limit_is_refused_under_a_memory_cap() {
    let world = World::new();
    let nested = |depth| fact("").replace(":1", &format!(":{}{}", "[".repeat(depth), "]".repeat(depth)));
    let sized = |bytes: usize| fact("").replace(":1", &format!(":\"{}\"", "x".repeat(bytes - fact("").len())));
    world.write("deep", nested(128));
    world.write("large", sized((16 << 20) + 1));
    for (feed, command, cause) in [
        ("cat deep", "import -", "limit of 128"),
        ("cat large", "import -", "limit of 16 MiB"),
        (r#"printf '{"value":"'; tr '\0' x </dev/zero"#, "import -", "limit of 16 MiB"),
        (r#"printf '{"value":'; tr '\0' [ </dev/zero"#, "import -", "limit of 128"),
        (r#"yes '{"results":'"#, "import -", "limit of 128"),
        (r#"printf '{"value":"'; yes '[\"' | tr -d '\n'"#, "import -", "limit of 16 MiB"),
        (r#"tr '\0' ' ' </dev/zero"#, "import -", "white space"),
        ("cat /dev/zero", "import -", "byte 0x00"),
        (r#"tr '\0' x </dev/zero"#, "forget subject --from-file - --mode disable", "limit of 16 MiB"),
    ] {
        let error = assert_error(
            &world.shell(&format!(r#"({feed}) 2>/dev/null | (ulimit -v 524288; timeout 120 "$0" --json {command})"#)),
            "invalid_input",
        );
        assert!(text(&error["message"]).contains(cause), "{feed}: {error}");
    }
    assert_eq!(import(&world, nested(127) + &sized(16 << 20))["imported"], 2);
}

#[test]
fn an_input_without_records_is_warned_of() {
    let world = World::new();
    assert_eq!(import(&world, String::new())["warnings"][0], "the input holds no record");
    assert!(import(&world, fact(""))["warnings"].is_null());
}
