use serde_json::json;

use crate::world::*;

const CREATE: &str = "request create --keyspace subjects --reason asked --from-file list";

#[test]
fn lists_as_people_save_them_give_the_same_ids() {
    let world = World::new();
    let table = "name,email,city\nA,007,X\n\"B, b\",é@example.com,Y\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", table.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let plain = [
        "007\né@example.com",
        "\u{feff}007\r\n\r\n  é@example.com\u{a0}\r\n007\r\n",
        "007\ré@example.com\r",
        "\"007\"\n \"é@example.com\" \n",
        "007;;\n;;\né@example.com;;\n",
    ];
    let tables = [
        table.into(),
        table.replace(',', ";").replace('\n', "\r\n").into_bytes(),
        format!("sep=,\nRequests, December\nemail\n,,\n{table},,\n\n{table}").into_bytes(),
        table.replace("email", " EMAIL ").into_bytes(),
        "email\n007\né@example.com\n".into(),
        "note,email\n\"two\nlines\",007\n,é@example.com\n".into(),
        ",email,channel\n0,007,Email\n1,é@example.com,post\n".into(),
        "email;;note\n007;x;email\nEMAIL;;Note\né@example.com;y;a,email,b,c,d\n".into(),
        utf16,
    ];
    for (list, column) in
        plain.map(|list| (list.into(), "")).into_iter().chain(tables.map(|table: Vec<u8>| (table, "--column email")))
    {
        world.write("list", &list);
        assert_eq!(
            world.ok(&format!("{CREATE} {column}"))["target_ids"],
            json!(["007", "é@example.com"]),
            "{}",
            String::from_utf8_lossy(&list)
        );
    }
}

#[test]
fn a_list_that_could_be_misread_is_refused_with_its_cause() {
    let world = World::new();
    for (list, column, cause) in [
        (&b"name;email\nA;a@example.com\n"[..], "", r#""name", "email""#),
        (b"Title\n\nname\temail\nA\ta\n", "", "line 3"),
        (b"User ID\n17\n", "", "heading"),
        (b"", "--column email", "the file is empty"),
        (b"name,mail\nA,a\n", "--column email", r#"the columns are "name", "mail""#),
        (b"email,Email\na,b\n", "--column email", "two columns"),
        (b"name,email\nB, b,b@example.com\n", "--column email", "line 2 has 3 cells"),
        (b"email,name\na,A\nTotal: 1\n", "--column email", "line 3 has 1 cell,"),
        (b"name,email\nA,\n", "--column email", "line 2 has nothing"),
        (b"name,email\nA,a\nemail,name\nb,B\n", "--column email", "line 1 and line 3"),
        (b"Sorted by,email,\nemail,name,city\na,A,X\n", "--column email", "line 1 and line 2"),
        (b"email,via\n1,a,email\n2,b,post\n", "--column email", "line 1 and line 2"),
        (b",name,email\nA,a\n", "--column email", "line 2 has 2 cells"),
        (b"\"a\nb\n", "", "line break"),
        (b"Jos\xe9\n", "", "UTF-8"),
        (b"a\0\n\0", "", "not a text file"),
    ] {
        world.write("list", list);
        world.fails_saying(&format!("{CREATE} {column}"), "invalid_input", cause);
    }
    assert_eq!(world.ok("request list")["count"], 0);
}

#[test]
fn a_padded_id_is_never_taken_for_the_subject_without_the_padding() {
    let world = World::new();
    let [padded, plain, other] = [" kim\u{a0}", "kim", "lee"].map(|subject| world.add_facts("p", subject, 1));
    let forget = "forget subject --from-file list --mode delete --yes";
    world.write("list", " kim\u{a0}\n");
    world.fails(&format!("{forget} --exact"), "ambiguous_subject");
    world.write("list", "\" kim\u{a0}\"\n  lee \n");
    for line in [forget, CREATE] {
        world.fails(line, "ambiguous_subject");
    }
    assert_eq!(world.ok(&format!("{CREATE} --exact"))["target_ids"], json!([" kim\u{a0}", "lee"]));
    world.ok(&format!("{forget} --exact"));
    assert_eq!([padded, plain, other].map(|fact| world.record(&fact).is_null()), [true, false, true]);
}

#[test]
fn repeats_take_no_memory() {
    let world = World::new();
    world.write("list", "id\n".to_owned() + &"7\n8\n".repeat(1_000_000));
    let output = world.shell(&format!("ulimit -v 200000; timeout 120 \"$0\" --json {CREATE} --column id"));
    assert_eq!(parse(&output.stdout)["target_ids"], json!(["7", "8"]));
}
