use super::*;
use crate::base::fuzz;

/// One value, as Python 3.11 writes it in protocols 2 and 4.
const PICKLES: [&[u8]; 2] = [
    b"\x80\x02}q\x00(X\x02\x00\x00\x00idq\x01\x8a\t\xff\xff\xff\xff\xff\xff\xff\xff\x00X\x01\x00\x00\x00nq\x02]q\x03(\
      J\xff\xff\xff\xffM,\x01J\x90\xee\xfe\xffG?\xf8\x00\x00\x00\x00\x00\x00\x88\x89eX\x01\x00\x00\x00tq\x04K\x01K\x02\
      \x86q\x05X\x05\x00\x00\x00twiceq\x06]q\x07(]q\x08(X\x02\x00\x00\x00\xc3\xa9q\tNeh\x08eX\x01\x00\x00\x00oq\n\
      ccollections\nOrderedDict\nq\x0b)Rq\x0cX\x01\x00\x00\x00aq\rK\x01sX\x01\x00\x00\x00kq\x0e}q\x0fK\x07\
      X\x01\x00\x00\x00xq\x10su.",
    b"\x80\x04\x95\x90\x00\x00\x00\x00\x00\x00\x00}\x94(\x8c\x02id\x94\x8a\t\xff\xff\xff\xff\xff\xff\xff\xff\x00\
      \x8c\x01n\x94]\x94(J\xff\xff\xff\xffM,\x01J\x90\xee\xfe\xffG?\xf8\x00\x00\x00\x00\x00\x00\x88\x89e\x8c\x01t\x94\
      K\x01K\x02\x86\x94\x8c\x05twice\x94]\x94(]\x94(\x8c\x02\xc3\xa9\x94Neh\x08e\x8c\x01o\x94\x8c\x0bcollections\x94\
      \x8c\x0bOrderedDict\x94\x93\x94)R\x94\x8c\x01a\x94K\x01s\x8c\x01k\x94}\x94K\x07\x8c\x01x\x94su.",
];
const MODEL: &[u8] =
    b"\x80\x04\x8c\x01m\x8c\x01C\x93)\x81}(\x8c\x08__dict__}\x8c\x02idC\x01\xffs\x8c\x03set\x8f(K\x01\x90ub.";

fn json(bytes: &[u8]) -> String {
    read(bytes).map_or_else(|error| error.to_string(), |value| value.to_json())
}

#[test]
fn each_protocol_gives_the_same_data() {
    let expected = r#"{"id":18446744073709551615,"n":[-1,300,-70000,1.5,true,false],"t":[1,2],"#.to_owned()
        + r#""twice":[["é",null],["é",null]],"o":{"a":1},"k":[[7,"x"]]}"#;
    assert_eq!(PICKLES.map(json), [&*expected; 2]);
}

#[test]
fn an_object_is_only_its_state_and_a_call_only_its_arguments() {
    assert_eq!(json(MODEL), r#"{"id":{"$base64":"/w=="}}"#);
    assert_eq!(json(b"\x80\x02cbuiltins\nprint\nX\x02\x00\x00\x00hi\x85R."), r#"["hi"]"#);
}

#[test]
fn no_beginning_of_a_pickle_passes_for_one() {
    for pickle in PICKLES {
        assert!((0..pickle.len()).all(|length| read(&pickle[..length]).is_err()));
        assert_eq!(json(&[pickle, b"."].concat()), "the pickle is malformed");
    }
}

#[test]
fn a_small_pickle_cannot_take_much_memory() {
    assert_eq!(json(b"\x80\x04]\x94h\x00a."), "the pickle nests too deeply");
    assert_eq!(json(b"\x80\x04\x96\xff\xff\xff\xff\xff\xff\xff\x7f."), "the pickle is cut off");
    let doublings = (0..60).flat_map(|earlier| [b'h', earlier, 0x86, 0x94]);
    let doubling: Vec<u8> = b"\x80\x04N\x94".iter().copied().chain(doublings).chain(*b".").collect();
    assert_eq!(json(&doubling), "the pickle unfolds to too much");
    assert_eq!(json(&[&b"\x80\x04("[..], &[b'N'; 1 << 20], b"t."].concat()), "the pickle has too many parts");
}

#[test]
fn fuzz_pickles() {
    fuzz::run(&[PICKLES[0], PICKLES[1], MODEL], |bytes| {
        let Ok(value) = read(bytes) else { return false };
        serde_json::from_str::<serde::de::IgnoredAny>(&value.to_json()).unwrap();
        true
    });
}
