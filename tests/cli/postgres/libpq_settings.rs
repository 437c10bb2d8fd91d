//! The certificates and settings that psql accepts, and those for which it refuses to connect.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use super::server::*;
use crate::world::*;

#[test]
fn certificates_made_by_postgresqls_own_recipe_keep_the_connection_encrypted() {
    let mut server = Server::with(&[]);
    server.sql(NOTES);
    let world = World::with_sample();
    world.write("map.json", notes_map().to_string());
    let made = world.shell(
        r"set -e
        echo basicConstraints=CA:TRUE > authority.ext; echo basicConstraints=CA:FALSE > leaf.ext
        root() { openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=$2 -keyout $1.key -out $1.crt; }
        issue() {
            openssl req -new -newkey rsa:2048 -nodes -subj /CN=$2 -keyout $1.key |
                openssl x509 -req -days 2 -CA $3.crt -CAkey $3.key -out $1.crt $4
        }
        root root authority; root other authority; root alone localhost
        issue old localhost root; issue client app root; issue expired localhost root '-days -1'
        issue middle middle root '-extfile authority.ext'; issue below localhost middle; cat middle.crt >> below.crt
        issue leaf leaf root '-extfile leaf.ext'; issue by-leaf localhost leaf; cat leaf.crt >> by-leaf.crt",
    );
    assert!(made.status.success(), "{}", stderr(&made));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    server.port = port;
    let serve = |certificate: &str, access: &str| {
        server.crash();
        for kind in ["crt", "key"] {
            fs::copy(world.path(&format!("{certificate}.{kind}")), server.path(&format!("data/server.{kind}")))
                .unwrap();
        }
        fs::copy(world.path("root.crt"), server.path("data/ca.crt")).unwrap();
        fs::write(server.path("data/pg_hba.conf"), format!("local all all trust\n{access}\n")).unwrap();
        server.start(&["ssl=on", "ssl_ca_file='ca.crt'", "listen_addresses='127.0.0.1'", &format!("port={port}")]);
    };
    let add = |host: &str, query: &str| {
        format!("store add app postgresql://app@{host}:{port}/app?hostaddr=127.0.0.1&{query} --map map.json")
    };
    let connects = |query: &str| {
        world.ok(&add("localhost", query));
        world.ok("store remove app");
    };
    let refuses = |query: &str, cause| world.fails_saying(&add("localhost", query), "store_failed", cause);
    let only_tls = "hostssl all all 127.0.0.1/32 trust";
    let verified = "sslmode=verify-full&sslrootcert=root.crt";

    serve("old", only_tls);
    for query in ["sslmode=prefer", "ssl=true", verified, "ssl=true&sslnegotiation=direct"] {
        connects(query);
    }
    connects(&format!("{verified}&ssl_max_protocol_version=TLSv1.2"));
    refuses("sslmode=verify-ca&sslrootcert=other.crt", "UnknownIssuer");
    refuses(&format!("{verified}&sslcrl=root.crl"), "revocation list");
    world.fails_saying(&add("wrong.invalid", verified), "store_failed", "NotValidForName");

    serve("below", "hostssl all all 127.0.0.1/32 cert");
    connects(&format!("{verified}&sslcert=client.crt&sslkey=client.key"));
    refuses(&format!("{verified}&sslcert=client.crt&sslkey=client.key&sslcertmode=disable"), "client certificate");
    serve("by-leaf", only_tls);
    refuses(verified, "UnknownIssuer");
    serve("expired", only_tls);
    refuses(verified, "Expired");

    // The server would accept plain text too, and a failed handshake must not lead there.
    serve("alone", "host all all 127.0.0.1/32 trust");
    connects("sslmode=verify-full&sslrootcert=alone.crt");
    refuses("sslmode=prefer&sslrootcert=root.crt", "certificate");
}

#[test]
fn a_list_of_keywords_and_harmless_settings_are_accepted() {
    let server = Server::new();
    server.sql(NOTES);
    let world = World::with_sample();
    world.write("map.json", notes_map().to_string());
    let address = format!(
        "host={} dbname=app user = app keepalives=1 keepalives_idle=30 keepalives_interval=5 keepalives_count=3 \
         gssencmode=disable sslnegotiation=postgres client_encoding=LATIN1 tcp_user_timeout=9000 \
         target_session_attrs=primary",
        server.folder().display()
    );
    let added = world.command("store add app --map map.json").arg(address).output().unwrap();
    assert!(added.status.success(), "{}", stderr(&added));
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
}

#[test]
fn a_protection_that_cannot_be_given_is_refused() {
    let (_server, world) = with_notes("");
    for (variable, value) in [
        ("PGREQUIREAUTH", "scram-sha-256"),
        ("PGREQUIREPEER", "postgres"),
        ("PGGSSENCMODE", "require"),
        ("PGSSLCERTMODE", "require"),
    ] {
        let refused = world.command(DRY_RUN).env(variable, value).output().unwrap();
        assert!(!refused.status.success() && stderr(&refused).contains(variable), "{}", stderr(&refused));
    }
}

#[test]
fn a_service_gives_its_settings_and_its_password_is_not_stored() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut server = Server::with(&[]);
    server.sql(NOTES);
    server.crash();
    server.port = port;
    server.start(&["listen_addresses='127.0.0.1'", &format!("port={port}")]);
    let world = World::with_sample();
    world.write("map.json", notes_map().to_string());
    let common = format!("host=127.0.0.1\nport={port}\nuser=app\npassword=s3cret");
    world.write("services", format!("[strict]\n{common}\nsslmode=require\n\n# No TLS.\n[lax]\n{common}\n"));
    let add = |service: &str| {
        let mut command = world.command("store add app postgresql:///app --map map.json");
        command.env("PGSERVICEFILE", "services").env("PGSERVICE", service).env("PGSSLMODE", "prefer").output().unwrap()
    };
    assert!(stderr(&add("strict")).contains("does not support TLS"));
    assert!(stderr(&add("misspelt")).contains("no service file defines"));
    assert!(add("lax").status.success());
    assert_eq!(deleted(&world.ok(FORGET)), &json!({"notes": 2}));
    assert_eq!(world.files_with(&["s3cret"]), ["services"]);
}

#[test]
fn a_dry_run_foresees_a_missing_right_or_connection() {
    let (server, world) = with_notes("");
    let functions = "FUNCTION pg_logical_emit_message(boolean, text, text, boolean)";
    server.as_admin(&format!("REVOKE EXECUTE ON {functions} FROM PUBLIC"));
    world.fails_saying(DRY_RUN, "store_failed", "pg_logical_emit_message");
    server.as_admin(&format!("GRANT EXECUTE ON {functions} TO PUBLIC; ALTER ROLE app CONNECTION LIMIT 1"));
    wait_until(|| server.count("pg_stat_activity WHERE usename = 'app'") == 0);
    world.fails_saying(DRY_RUN, "store_failed", "too many connections");
}
