//! A proof that a later release issues, with words that this one does not know, verifies with this one.

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::stores::attach_notes;
use crate::world::*;

const VERIFY: &str = "proof verify proof.json --verifier-key verifier.key";
const ORIGIN: &str = "forgetctl/later";

/// A proof, with its two entries open to change.
struct Draft {
    world: World,
    proof: Value,
    erasure: Value,
    scrub: Value,
}

impl Draft {
    fn new() -> Self {
        let world = World::new();
        attach_notes(&world, "app");
        let proof = world.ok(&format!("proof show {}", text(&world.delete_subject("usr_42")["forget_id"])));
        let erasure = parse(text(&proof["entry"]).as_bytes());
        let scrub = parse(text(&proof["scrub_entry"]).as_bytes());
        Self { world, proof, erasure, scrub }
    }

    /// Sets a field of the store's report, in the entry and where the proof restates it.
    fn set_in_report(&mut self, field: &str, value: Value) {
        self.erasure["receipt"]["stores"][0][field] = value.clone();
        self.proof["stores"][0][field] = value;
    }

    /// Makes a log of just the two entries, signs it with a new key, and writes the proof and the verifier key.
    fn issue(&mut self) {
        self.erasure["index"] = json!(0);
        self.scrub["index"] = json!(1);
        self.scrub["through"] = json!(1);
        let entries = [self.erasure.to_string(), self.scrub.to_string()];
        let leaves = entries.each_ref().map(|entry| hex::decode(leaf(entry)).unwrap());
        let root = Sha256::digest([&[1][..], &leaves[0], &leaves[1]].concat());

        let key = SigningKey::from_bytes(&[7; 32]);
        let public = [&[1][..], key.verifying_key().as_bytes()].concat();
        let key_id = &Sha256::digest([ORIGIN.as_bytes(), b"\n", &public].concat())[..4];
        let checkpoint = format!("{ORIGIN}\n2\n{}\n", BASE64_STANDARD.encode(root));
        let signature = BASE64_STANDARD.encode([key_id, &key.sign(checkpoint.as_bytes()).to_bytes()].concat());
        for (index, prefix) in ["", "scrub_"].into_iter().enumerate() {
            let sibling = BASE64_STANDARD.encode(&leaves[1 - index]);
            self.proof[format!("{prefix}entry")] = json!(entries[index]);
            self.proof[format!("{prefix}tlog_proof")] = json!(format!(
                "c2sp.org/tlog-proof@v1\nindex {index}\n{sibling}\n\n{checkpoint}\n— {ORIGIN} {signature}\n"
            ));
        }
        self.world
            .write("verifier.key", format!("{ORIGIN}+{}+{}", hex::encode(key_id), BASE64_STANDARD.encode(public)));
        self.world.write("proof.json", self.proof.to_string());
    }

    /// The proof verifies, but not once this field of the store's report says anything other than what was signed.
    #[track_caller]
    fn assert_verifies_and_guards(mut self, field: &str, other_value: Value) {
        self.issue();
        self.world.ok(VERIFY);
        self.proof["stores"][0][field] = other_value;
        self.issue();
        self.world.fails(VERIFY, "verification_failed");
    }
}

#[test]
fn a_proof_with_a_known_note_verifies() {
    let mut draft = Draft::new();
    draft.set_in_report("notes", json!(["indexes_rebuilt"]));
    draft.assert_verifies_and_guards("notes", json!(["running_not_checked"]));
}

#[test]
fn a_proof_with_an_unknown_note_verifies() {
    let mut draft = Draft::new();
    draft.set_in_report("notes", json!(["expiry_not_checked"]));
    draft.assert_verifies_and_guards("notes", json!(["expiry_checked"]));
}

#[test]
fn a_proof_with_an_unknown_scrub_state_verifies() {
    let mut draft = Draft::new();
    draft.scrub["limits"] = json!({"stores": {"app": {"scrub": "compacted", "out_of_reach": ["snapshots"]}}});
    draft.proof["scrub"] = json!("limited");
    draft.proof["stores"][0]["scrub"] = json!("compacted");
    draft.proof["stores"][0]["out_of_reach"] = json!(["snapshots"]);
    draft.assert_verifies_and_guards("scrub", json!("shredded"));
}

#[test]
fn a_proof_with_an_unknown_field_in_a_stores_report_verifies() {
    let mut draft = Draft::new();
    draft.set_in_report("versions_deleted", json!({"notes": 2}));
    draft.assert_verifies_and_guards("versions_deleted", json!({"notes": 3}));
}
