//! `full` needs evidence from a search that does not use the map.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use fastrand::Rng;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::{Value, json};

use crate::fixture::{Kind, Record};
use crate::site::*;
use crate::world::*;

checks! {
    a_planted_id_is_found_in_any_spelling_and_encoding_and_a_longer_id_is_not: [Listing],
    a_store_that_is_not_searched_is_partial: [],
    a_store_with_ids_of_another_form_proves_nothing: [Listing],
    a_collection_named_after_a_person_is_admitted_and_not_logged: [Listing],
    an_unmapped_store_is_searched_and_never_changed: [Listing],
}

fn random_id(random: &mut Rng, number: u64) -> String {
    match random.u8(0..5) {
        0 => format!("usr_9{number:03}"),
        1 => format!("ann.{number:03}@example.test"),
        2 => format!("\u{e5}sa{number:03}@example.test"),
        3 => format!("+4670000{number:04}"),
        _ => uuid::Uuid::from_u128(random.u128(..)).to_string(),
    }
}

fn respell(random: &mut Rng, id: &str) -> String {
    match random.u8(0..5) {
        0 => id.to_uppercase(),
        1 => id.replace('\u{e5}', "a\u{30a}"),
        2 => id.replace('.', "_"),
        3 => id.replace('-', ""),
        _ => id.to_owned(),
    }
}

/// Wraps a text in one layer of encoding. The result is text too, so binary formats are put in base64.
fn encode(random: &mut Rng, text: &str) -> String {
    let padded = format!("{text}{}", " ".repeat(200));
    let binary = match random.u8(0..9) {
        0 => return json!({"to": format!("\n{text}")}).to_string(),
        1 => return String::from_iter(text.encode_utf16().map(|unit| format!("\\u{unit:04x}"))),
        2 => return String::from_iter(text.bytes().map(|byte| format!("%{byte:02X}"))),
        3 => text.as_bytes().to_vec(),
        4 => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(padded.as_bytes()).unwrap();
            encoder.finish().unwrap()
        }
        5 => {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
            encoder.write_all(padded.as_bytes()).unwrap();
            encoder.finish().unwrap()
        }
        6 => ruzstd::encoding::compress_to_vec(padded.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest),
        7 => {
            let mut packed = Vec::new();
            rmpv::encode::write_value(&mut packed, &rmpv::Value::Array(vec![text.into(), 55.into()])).unwrap();
            packed
        }
        // A pickle of protocol 2.
        _ => [&b"\x80\x02X"[..], &(text.len() as u32).to_le_bytes(), text.as_bytes(), b"q\x00."].concat(),
    };
    format!("data: {}", if random.bool() { STANDARD.encode(binary) } else { URL_SAFE_NO_PAD.encode(binary) })
}

/// Each person has a record of their own in each collection. Someone else's record has either their id, or that id with a digit added.
fn a_planted_id_is_found_in_any_spelling_and_encoding_and_a_longer_id_is_not(kind: &'static Kind) {
    let mut random = Rng::with_seed(20);
    let mut site = Site::filled(kind);
    let mut people = Vec::new();
    let mut records = [Vec::new(), Vec::new()];
    for number in 0..rounds(120) {
        let id = random_id(&mut random, number);
        let is_planted = number % 2 == 0;
        let mut text = respell(&mut random, &id) + if is_planted { "" } else { "7" };
        if random.bool() {
            text = format!("write to {text}, please");
        }
        for _ in 0..random.u8(0..3) {
            text = encode(&mut random, &text);
        }
        let collection = random.usize(0..2);
        records.iter_mut().for_each(|records| records.push(Record::new(100 + 2 * number, &[&id])));
        records[collection].push(Record { text: text.clone(), ..Record::new(101 + 2 * number, &["usr_7"]) });
        people.push((id, is_planted.then_some(["notes", "chats"][collection]), text));
    }
    site.put("notes", &records[0]);
    site.put("chats", &records[1]);
    site.attach();
    site.world.write("list", Vec::from_iter(people.iter().map(|(id, ..)| id.as_str())).join("\n"));

    let erased = site.world.ok("forget subject --from-file list --mode delete --yes");
    let receipts = erased["receipts"].as_array().unwrap();
    assert_eq!(receipts.len(), people.len());
    for receipt in receipts {
        let (id, planted_in, text) = &people[receipt["line"].as_u64().unwrap() as usize - 1];
        // A store of records counts a record as shared if one of its fields is exactly the id.
        let left = [&report(receipt)["rows_mentioning"], &report(receipt)["rows_shared"]];
        let left = Vec::from_iter(left.into_iter().filter(|counts| !counts.is_null() && total(counts) > 0).cloned());
        assert_eq!(left, Vec::from_iter(planted_in.map(|collection| json!({collection: 1}))), "{id} and {text}");
        let coverage = if planted_in.is_some() { "partial" } else { site.best_coverage() };
        assert_eq!(receipt["coverage"], coverage, "{id} and {text}");
    }
    assert_eq!(site.store.dump().len(), 15 + people.len(), "the search must delete nothing");
}

fn a_store_that_is_not_searched_is_partial(kind: &'static Kind) {
    let site = Site::attached(kind);
    site.world.fails(&format!("{FORGET} --no-search --require-full"), "partial_coverage");
    let receipt = site.world.ok(&format!("{FORGET} --no-search"));
    assert_eq!([&receipt["coverage"], &report(&receipt)["not_searched"]], [&json!("partial"), &json!(true)]);
    assert_eq!(report(&receipt)["rows_deleted"], Site::usual_counts());
}

fn a_store_with_ids_of_another_form_proves_nothing(kind: &'static Kind) {
    let site = Site::attached(kind);
    let by_address = site.world.delete_subject("ann@example.test");
    assert_eq!([&by_address["coverage"], &report(&by_address)["ids_unmatched"]], [&json!("partial"), &json!(true)]);
    assert_eq!(site.world.delete_subject("usr_999")["coverage"], site.best_coverage());

    site.world.ok("subject link ann@example.test usr_42");
    let linked = site.world.delete_subject("ann@example.test");
    assert_eq!(report(&linked)["rows_deleted"], Site::usual_counts());
    assert_eq!(report(&linked)["ids_unmatched"], Value::Null);
}

fn a_collection_named_after_a_person_is_admitted_and_not_logged(kind: &'static Kind) {
    let mut site = Site::filled(kind);
    site.put("chat_usr_42", &[Record::new(20, &[SUBJECT])]);
    site.attach();
    let receipt = site.world.ok(FORGET);
    assert_eq!(receipt["coverage"], "partial");
    assert_eq!(total(&report(&receipt)["rows_deleted"]), 6);
    assert_eq!(total(&report(&receipt)["rows_mentioning"]), 1);
    assert!(!site.world.read_text("ledger.db.audit.jsonl").contains(SUBJECT));
    assert!(!site.world.ok(&format!("proof show {}", text(&receipt["forget_id"]))).to_string().contains(SUBJECT));
}

fn an_unmapped_store_is_searched_and_never_changed(kind: &'static Kind) {
    let site = Site::filled(kind);
    let records = site.store.dump();
    site.world.ok(&format!("store add app {} --unmapped", site.store.address()));
    let receipt = site.world.ok(FORGET);
    assert_eq!([&receipt["status"], &receipt["coverage"]], ["ok", "partial"]);
    assert_eq!(report(&receipt)["rows_deleted"], json!({}));
    assert!(total(&report(&receipt)["rows_mentioning"]) > 0);
    assert_eq!(report(&site.world.delete_subject("usr_999"))["rows_mentioning"], Value::Null);
    site.world.ok("scrub");
    assert_eq!(site.store.dump(), records);
}
