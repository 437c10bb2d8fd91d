use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::*;
use crate::base::fuzz;

/// A list of one LangChain message, in the extension that LangGraph uses for a Pydantic model.
const PACKED: &[u8] = b"\x91\xc7\x25\x05\x94\xa1m\xa1H\x83\xa7content\xa2hi\xa4type\xa5human\xa2id\xa11\xa3new";
const PICKLED: &[u8] = b"\x80\x04}\x8c\x04city\x8c\x04Oslos.";

fn with_blob(bytes: &[u8]) -> Value {
    decode(&json!({"blob": {"$base64": BASE64_STANDARD.encode(bytes)}}).to_string())
}

#[test]
fn each_encoding_opens_and_other_bytes_stay() {
    for (bytes, expected) in [
        (PACKED, r#"[{"content":"hi","type":"human","id":"1"}]"#),
        (PICKLED, r#"{"city":"Oslo"}"#),
        (
            br#"{"z": "[1.50, 123456789012345678901234567890]", "a": 1}"#,
            r#"{"z":[1.50,123456789012345678901234567890],"a":1}"#,
        ),
        ("blåbær".as_bytes(), r#""blåbær""#),
        (b"\x01", r#"{"$base64":"AQ=="}"#),
        (b"\x91\x01\x01", r#"{"$base64":"kQEB"}"#),
    ] {
        assert_eq!(with_blob(bytes).get("blob").unwrap().to_json(), expected);
    }
}

#[test]
fn what_nests_without_end_stays_as_it_is() {
    let packed = [vec![0x91; 100_000], vec![0]].concat();
    assert_eq!(with_blob(&packed).get("blob"), Some(&Value::Bytes(packed)));
    let json = "[".repeat(5_000) + "\"deep\"" + &"]".repeat(5_000);
    assert!(with_blob(json.as_bytes()).to_json().contains("deep"));
}

#[test]
fn a_line_is_what_the_row_says() {
    for (row, expected) in [
        (json!({"message_data": r#"{"role": "user", "content": "two\nlines"}"#}), "two lines"),
        (
            json!({"role": "user", "content": r#"[{"role": "ai", "content": "x"}]"#}),
            r#"[{"role": "ai", "content": "x"}]"#,
        ),
        (json!({"event": {"role": "model", "parts": [{"text": "a"}, {"call": 1}, {"text": "b"}]}}), "a b"),
        (json!({"channel": "messages", "value": [["user", "first"], ["ai", "last"]]}), "last"),
        (json!({"memory": "\"likes tea\"", "input": "a much longer text"}), "likes tea"),
        (json!({"payload": {"data": "likes tea"}, "vector": "[0.5]"}), "likes tea"),
        (json!({"prefix": "m.ann", "key": "allergic_to", "value": {"text": "nuts"}}), "Allergic to: nuts"),
        (json!({"prefix": "m.ann", "key": "0c5f4f0e", "value": {"text": "likes tea"}}), "likes tea"),
        (json!({"predicate": "home_city", "value": "Oslo", "status": "superseded"}), "Home city: Oslo (superseded)"),
        (json!({"id": "0c5f4f0e-6a51-4d0b", "at": "2026-01-01 10:00:00", "note": "\"a b\""}), "\"a b\""),
    ] {
        assert_eq!(Reading::of(decode(&row.to_string())).line(), expected);
    }
}

#[test]
fn fuzz_blobs() {
    fuzz::run(
        &[PACKED, PICKLED, br#"{"messages": ["a", {"role": "user", "content": [{"text": "\ud83d"}]}]}"#],
        |bytes| {
            let row = with_blob(bytes);
            serde_json::from_str::<serde::de::IgnoredAny>(&row.to_json()).unwrap();
            !Reading::of(row).line().is_empty()
        },
    );
}
