use std::fs::File;
use std::io::{Read, Write};

use nix::pty::{Winsize, openpty};

use crate::world::*;

/// Runs a command on a terminal of 80 columns. Returns the screen and the exit status.
fn on_terminal(world: &World, line: &str, typed: &str, variables: &[(&str, &str)]) -> (String, i32) {
    let terminal = openpty(&Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
    let end = || terminal.slave.try_clone().unwrap();
    let mut command = world.command(line);
    command
        .env("TERM", "xterm")
        .env("COLUMNS", "80")
        .envs(variables.iter().copied())
        .stdin(end())
        .stdout(end())
        .stderr(end());
    let mut child = command.spawn().unwrap();
    let (mut screen, mut bytes) = (File::from(terminal.master), Vec::new());
    screen.write_all(typed.as_bytes()).unwrap();
    // Other tests' children may inherit the terminal, so its end is marked rather than awaited.
    let status = std::thread::spawn(move || {
        let status = child.wait().unwrap().code().unwrap();
        File::from(terminal.slave).write_all(b"\0").unwrap();
        status
    });
    let mut chunk = [0; 4_096];
    while bytes.last() != Some(&0) {
        let length = screen.read(&mut chunk).unwrap();
        bytes.extend(&chunk[..length]);
    }
    (String::from_utf8(bytes).unwrap().replace(['\r', '\0'], ""), status.join().unwrap())
}

const PLAIN: &[(&str, &str)] = &[("NO_COLOR", "1")];

#[test]
fn a_delete_shows_its_plan_and_asks() {
    let world = World::with_sample();
    world.add_facts("other", "usr_42", 1);
    world.add_facts("support", "USR_42", 1);
    let line = "forget subject usr_42 --mode delete --project support";
    for answer in ["\n", "no\n", "\x04"] {
        let (screen, status) = on_terminal(&world, line, answer, PLAIN);
        for part in [
            "3 facts, 2 events, 1 conflict set, 1 trace",
            "2026-06-18T13:25:00Z",
            "the project \"other\"",
            "\"USR_42\"",
            "[y/N]",
            "declined",
        ] {
            assert!(screen.contains(part), "{part} is not in {screen}");
        }
        assert_eq!((status, world.records().len()), (4, 12));
    }
    assert_eq!((on_terminal(&world, line, "y\n", PLAIN).1, world.records().len()), (0, 5));
}

#[test]
fn a_large_plan_fits_a_screen_and_ends_with_its_summary_and_the_question() {
    let world = World::with_sample();
    world.add_facts("support", "usr_42", 200);
    world.write("ids", String::from_iter((0..60).map(|number| format!("usr_{number}\n"))));
    for (target, records) in [("usr_42", 207), ("--from-file ids", 210)] {
        let (screen, _) = on_terminal(&world, &format!("forget subject {target} --mode delete"), "n\n", PLAIN);
        let (plan, _) = screen.split_once("This cannot be undone").unwrap();
        assert!(plan.lines().count() < 24, "{screen}");
        assert!(plan.ends_with(&format!("This erases {records} records from the ledger.\n")), "{screen}");
    }
}

#[test]
fn tables_fit_eighty_columns_and_colour_can_be_turned_off() {
    let world = World::with_sample();
    crate::stores::attach_notes(&world, "notes");
    world.ok(&format!("hold add usr_9 --reason '{}'", "a long reason ".repeat(9)));
    let request = world.request("subjects", "usr_7");
    let receipt = text(&world.ok(&format!("request approve {request} --yes"))["receipt"]["forget_id"]);
    let listings =
        ["subject", "fact", "receipt", "request", "policy", "hold", "log", "store"].map(|noun| format!("{noun} list"));
    for line in listings.into_iter().chain([
        format!("receipt show {receipt}"),
        format!("request show {request}"),
        format!("proof show {request}"),
    ]) {
        let (screen, _) = on_terminal(&world, &line, "", PLAIN);
        assert!(
            screen.lines().count() > 1
                && screen.lines().all(|line| line.chars().count() <= 80)
                && !screen.contains('\x1b'),
            "{screen}"
        );
    }
    assert!(on_terminal(&world, "fact list", "", PLAIN).0.contains(ALLERGY));
    for line in ["fact list", "receipt show unknown"] {
        assert!(
            on_terminal(&world, line, "", &[]).0.contains('\x1b')
                && !on_terminal(&world, line, "", PLAIN).0.contains('\x1b')
        );
    }
}

#[test]
fn long_text_breaks_between_words_only_on_a_terminal() {
    let (world, reason) = (World::with_sample(), "a long reason ".repeat(9));
    for (line, whole) in [
        (format!("request create --keyspace subjects --id usr_7 --reason '{reason}'"), reason.trim()),
        (format!("forget fact {ALLERGY} --mode delete --dry-run"), "the fact; `forget fact --cascade` deletes"),
        (format!("forget fact {} --mode disable", uuid(1)), "\" in this project"),
    ] {
        let (screen, piped) = (on_terminal(&world, &line, "", PLAIN).0, world.run(&line));
        assert!(screen.lines().all(|line| line.chars().count() <= 80), "{screen}");
        assert!(Vec::from_iter(screen.split_whitespace()).join(" ").contains(whole), "{screen}");
        assert!((stdout(&piped) + &stderr(&piped)).contains(whole));
    }
}

#[test]
fn long_work_shows_progress_only_on_a_terminal() {
    let world = World::new();
    for subject in ["one", "two"] {
        world.add_facts("p", subject, 12_000);
    }
    assert!(on_terminal(&world, "forget subject one --mode delete --yes", "", PLAIN).0.contains("Deleting records"));
    assert_eq!(stderr(&world.run("forget subject two --mode delete --yes")), "");
}

#[test]
fn stored_text_cannot_drive_the_terminal() {
    const HOSTILE: &str = "x\x1b[2J\u{9b}\u{202e}\r\nfake";
    let world = World::new();
    world.add_facts(HOSTILE, HOSTILE, 1);
    let request = text(
        &world.ok(&format!(
            "request create --keyspace subjects --id '{HOSTILE}' --reason '{HOSTILE}' --actor '{HOSTILE}'"
        ))["id"],
    );
    let lines = [
        "subject list",
        "fact list",
        "log list",
        "request list",
        &format!("request show {request}"),
        &format!("request approve {request} --dry-run"),
        &format!("forget subject ' {HOSTILE}' --mode disable"),
    ];
    for line in lines {
        let output = world.run(line);
        let shown = stdout(&output) + &stderr(&output);
        assert!(
            shown.contains(r"x\u{1b}[2J")
                && !shown.contains(['\x1b', '\u{9b}', '\u{202e}', '\r'])
                && !shown.contains("\nfake"),
            "{line}: {shown}"
        );
    }
}

#[test]
fn a_mistyped_command_line_is_explained_in_one_line() {
    let world = World::new();
    for (line, kind, field, message) in [
        ("exprot", "usage", None, "unrecognized subcommand 'exprot'; similar: proof, report, export"),
        ("export --subjet a", "usage", Some("subjet"), "unexpected argument '--subjet' found; similar: --subject"),
        ("hold add a", "usage", Some("reason"), "the following required arguments were not provided: --reason <TEXT>"),
        ("export --subject 'a' --subject b", "usage", Some("subject"), "cannot be used multiple times"),
        ("forget fact a --mode erase", "invalid_forget_scope", Some("mode"), "possible values: disable, delete"),
        ("policy set purge-events --after 'Usage:'", "invalid_input", Some("after"), "such as 30d"),
    ] {
        let error = world.fails(line, kind);
        assert!(text(&error["message"]).ends_with(message) && error["field"].as_str() == field, "{error}");
    }
}
