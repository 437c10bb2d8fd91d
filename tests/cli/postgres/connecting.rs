//! Addresses, passwords and TLS.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::server::*;
use crate::world::*;

const PASSWORD: &str = "s3cret:word";

#[test]
fn an_address_with_a_password_is_refused_and_not_repeated() {
    let world = World::with_sample();
    for address in [
        "postgresql://app:s3cret@db..invalid/app",
        "postgresql+psycopg://app:s3cret/x@db..invalid/app",
        "postgres://app@db..invalid/app?password=s3cret",
        "postgresql://app:x?s3cret@db..invalid/app",
        "mysql://app:s3cret@db..invalid/app",
        "host=db..invalid password=s3cret",
    ] {
        let error = world.fails(&format!("store add app '{address}' --preset agno"), "invalid_input");
        assert!(!error.to_string().contains("s3cret"), "{error}");
    }
    world.assert_gone("s3cret");
}

#[test]
fn a_server_that_is_not_there_is_named() {
    let world = World::with_sample();
    let socket = world.path("no-socket").display().to_string();
    // With an empty label, the name is unknown without any resolver being asked.
    for host in ["db..invalid", &socket] {
        let line = format!("store add app postgresql:///app?host={host} --preset agno");
        world.fails_saying(&line, "store_failed", &format!("cannot connect to {host}"));
    }
    world.fails_saying(
        "store add app postgresql://db..invalid/app?sslmode=yes --preset agno",
        "invalid_input",
        "sslmode",
    );
    world.fails_saying("store add app ledger.db --preset agno --schema ai", "usage", "PostgreSQL");
}

#[test]
fn a_password_comes_from_the_environment_or_a_private_file_and_is_kept_nowhere() {
    let server = Server::new();
    server.sql(&format!("{NOTES} ALTER ROLE app PASSWORD '{PASSWORD}'"));
    fs::write(server.path("data/pg_hba.conf"), "local all admin trust\nlocal all app scram-sha-256\n").unwrap();
    server.crash();
    server.start(&[]);
    let world = World::with_sample();
    world.write("map.json", notes_map().to_string());
    let add = |password: &str| {
        let mut command = world.command("--json store add app postgresql:// --map map.json");
        command.env("HOME", world.folder()).env("PGHOST", server.folder()).env("PGUSER", "app");
        command.env("PGPASSWORD", password).output().unwrap()
    };
    let refusal = assert_error(&add("s3cret-but-wrong"), "store_failed").to_string();
    assert!(refusal.contains("password authentication failed") && !refusal.contains("s3cret"), "{refusal}");
    assert!(stderr(&add("")).contains("asks for a password"));
    let added = add(PASSWORD);
    assert!(added.status.success() && !stdout(&added).contains("s3cret"));
    world.assert_gone("s3cret");

    // The host and the role were kept, so only the password is needed now.
    world.write(".pgpass", "other:*:*:*:no\nlocalhost:5432:app:*:s3cret\\:word\n");
    let forget = |mode| {
        fs::set_permissions(world.path(".pgpass"), fs::Permissions::from_mode(mode)).unwrap();
        world.command(&format!("--json {FORGET}")).env("HOME", world.folder()).output().unwrap()
    };
    assert_error(&forget(0o644), "store_failed");
    assert_eq!(deleted(&parse(&forget(0o600).stdout)), &json!({"notes": 2}));
    assert_eq!(world.files_with(&["s3cret"]), [".pgpass"]);
}

#[test]
fn each_sslmode_checks_what_it_promises() {
    let (mut server, world) = (Server::new(), World::with_sample());
    server.sql(NOTES);
    let made = world.shell(
        "set -e; new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
         $new -subj /CN=authority -keyout ca.key -out ca.crt
         $new -subj /CN=stranger -keyout other.key -out other.crt -addext subjectAltName=DNS:localhost
         signed=\"$new -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE\"
         $signed -subj /CN=localhost -keyout server.key -out server.crt -addext subjectAltName=DNS:localhost
         $signed -subj /CN=app -keyout client.key -out client.crt",
    );
    assert!(made.status.success(), "{}", stderr(&made));
    world.write("map.json", notes_map().to_string());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    server.port = port;
    let serve = |certificate: &str, access: &str| {
        server.crash();
        for (from, to) in [("crt", "data/server.crt"), ("key", "data/server.key")] {
            fs::copy(world.path(&format!("{certificate}.{from}")), server.path(to)).unwrap();
        }
        fs::copy(world.path("ca.crt"), server.path("data/ca.crt")).unwrap();
        fs::write(server.path("data/pg_hba.conf"), format!("local all all trust\n{access}\n")).unwrap();
        server.start(&["ssl=on", "ssl_ca_file='ca.crt'", "listen_addresses='127.0.0.1'", &format!("port={port}")]);
    };
    let add = |host: &str, query: &str| {
        format!("store add app postgresql://app@{host}:{port}/app?hostaddr=127.0.0.1&{query} --map map.json")
    };
    let connects = |host, query| {
        world.ok(&add(host, query));
        world.ok("store remove app");
    };
    let refuses = |host, query, cause| world.fails_saying(&add(host, query), "store_failed", cause);

    serve("server", "hostssl all all 127.0.0.1/32 trust");
    ["sslmode=allow", "sslmode=prefer", "sslmode=require"].into_iter().for_each(|query| connects("localhost", query));
    connects("wrong.invalid", "sslmode=verify-ca&sslrootcert=ca.crt");
    refuses("localhost", "sslmode=disable", "no encryption");
    refuses("wrong.invalid", "sslmode=verify-full&sslrootcert=ca.crt", "not valid for name");
    refuses("localhost", "sslmode=verify-full&sslrootcert=other.crt", "UnknownIssuer");
    refuses("localhost", "sslmode=require&sslrootcert=other.crt", "UnknownIssuer");
    refuses("localhost", "sslrootcert=system", "UnknownIssuer");
    refuses("localhost", "sslmode=verify-full&sslrootcert=map.json", "UnknownIssuer");

    serve("other", "hostssl all all 127.0.0.1/32 trust");
    connects("localhost", "sslmode=verify-full&sslrootcert=other.crt");
    refuses("wrong.invalid", "sslmode=verify-full&sslrootcert=other.crt", "not valid for name");
    refuses("localhost", "sslmode=verify-full&sslrootcert=ca.crt", "certificate");

    serve("server", "hostssl all all 127.0.0.1/32 cert");
    refuses("localhost", "sslmode=require", "client certificate");
    world.ok(&add("localhost", "sslmode=verify-full&sslrootcert=ca.crt&sslcert=client.crt&sslkey=client.key"));
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn a_standby_and_another_database_at_the_address_are_refused() {
    let (server, world) = with_notes("");
    server.as_admin("CHECKPOINT");
    server.crash();
    fs::write(server.path("data/standby.signal"), "").unwrap();
    server.start(&[]);
    world.fails_saying(FORGET, "store_failed", "standby");
    server.as_admin("SELECT pg_promote()");

    let mut admin = server.connect("admin", "postgres");
    admin.batch_execute("ALTER DATABASE app RENAME TO old").unwrap();
    admin.batch_execute("CREATE DATABASE app OWNER app TEMPLATE old").unwrap();
    world.fails_saying(FORGET, "store_failed", "another database");
    assert_eq!(server.count("notes"), 3);
    world.ok(&server.adding(&world, &notes_map()));
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn no_command_repeats_a_password() {
    let world = World::new();
    for url in ["postgresql://app:hunter2@/app", "postgres:///app?password=hunter2"] {
        for line in ["scrub URL", "scan text URL", "store add URL app", "store remove URL", "store discover URL", "URL"]
        {
            let output = world.run(&line.replace("URL", url));
            assert!(
                stderr(&output).contains("password") && !(stdout(&output) + &stderr(&output)).contains("hunter2"),
                "{line}"
            );
        }
    }
}

#[test]
fn a_clone_is_erased_at_its_own_address_and_one_database_takes_one_role() {
    let ((server, world), clone) = (with_notes(""), Server::unstarted());
    server.run(&["pg_basebackup", "-D", &clone.path("data").display().to_string(), "-c", "fast", "--no-sync"]);
    clone.start(&[]);
    world.ok(&format!("store add clone {} --map map.json", clone.url()));
    world.ok(&format!("store add twin {}&connect_timeout=9 --map map.json", server.url()));
    world.fails_saying(
        &format!("store add other {} --map map.json", server.url_as("admin")),
        "invalid_input",
        "role \"app\"",
    );

    let counts =
        |receipt: serde_json::Value| [0, 1, 2].map(|store| receipt["stores"][store]["rows_deleted"]["notes"].as_u64());
    assert_eq!(counts(world.ok(&format!("{FORGET} --dry-run"))), [Some(2), Some(2), None]);
    assert_eq!(counts(world.ok(FORGET)), [Some(2), Some(2), None]);
    assert_eq!([server.count("notes"), clone.count("notes")], [1, 1]);
}
