use sqlparser::dialect::{PostgreSqlDialect, SQLiteDialect};

use super::shape::Shape;
use super::*;
use crate::stores::sql::Table;

const SQLITE: Dialect = Dialect {
    grammar: &SQLiteDialect {},
    ignores_case: true,
    glob_operator: "GLOB",
    wildcards: ["%", "*"],
    exact_match_hint: "",
    may_lack_all_tables: true,
};
const POSTGRES: Dialect = Dialect { grammar: &PostgreSqlDialect {}, ignores_case: false, ..SQLITE };

/// Resolves a condition on `tags (id, note_id, tag)`, beside `notes (key, author)`.
fn resolve(dialect: Dialect, condition: &str) -> names::Names {
    let texts = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
    let tags = Table {
        name: "tags".into(),
        sql_name: "\"tags\"".to_owned(),
        alias: "\"tags\"".to_owned(),
        columns: texts(&["id", "note_id", "tag"]),
        hidden_columns: &[],
        primary_key: Vec::new(),
        record_key: Vec::new(),
        members: Vec::new(),
        ignores_case: dialect.ignores_case,
    };
    let columns_of = |relation: &names::RelationName| (relation.name == "notes").then(|| texts(&["key", "author"]));
    let names = names::resolve(dialect, condition, Some(&tags), &columns_of);
    assert!(names.is_parsed, "{condition}");
    names
}

#[test]
fn a_name_that_a_subquery_takes_from_the_outer_row_by_mistake_is_found() {
    for condition in [
        "note_id IN (SELECT note_id FROM notes WHERE author = :subject)",
        "note_id = (SELECT CAST(NOTE_ID AS TEXT) FROM notes n WHERE author = :subject)",
        "(note_id, 1) IN (SELECT DISTINCT \"note_id\", 1 FROM notes WHERE author = :subject)",
        "note_id IN (SELECT key FROM notes WHERE author = :subject UNION SELECT id FROM notes)",
        "note_id IN (SELECT note_id FROM (SELECT * FROM notes) AS n WHERE author = :subject)",
        "note_id IN (SELECT note_id FROM (SELECT note_id FROM notes WHERE author = :subject) AS n)",
        "note_id IN (WITH own AS (SELECT key FROM notes WHERE author = :subject) SELECT note_id FROM own)",
        "note_id IN (SELECT note_id FROM notes, json_each(author) WHERE value = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE note_id = tags.note_id AND author = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE id = note_id AND author = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE notes.key = key AND author = :subject)",
        ":subject = (SELECT author FROM notes WHERE note_id = note_id)",
        "EXISTS (SELECT 1 FROM notes WHERE (note_id, author) = (tags.note_id, :subject))",
        "EXISTS (SELECT 1 FROM notes WHERE (id, author) = (note_id, :subject))",
        "EXISTS (SELECT 1 FROM notes WHERE note_id IS NOT DISTINCT FROM tags.note_id AND author = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE note_id IN (tags.note_id) AND author = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE note_id BETWEEN tags.note_id AND tags.id AND author = :subject)",
        "EXISTS (SELECT 1 FROM notes WHERE instr(tag, tags.tag) > 0 AND author = :subject)",
        "note_id IN (SELECT tags.note_id FROM notes WHERE author = :subject)",
        "note_id IN (SELECT coalesce(note_id, key) FROM notes WHERE author = :subject)",
        "note_id IN (SELECT (SELECT note_id) FROM notes WHERE author = :subject)",
        "note_id IN (SELECT note_id FROM notes, (VALUES (1)) AS v WHERE author = :subject)",
    ] {
        for dialect in [SQLITE, POSTGRES] {
            assert!(resolve(dialect, condition).mistake.is_some(), "{condition}");
        }
    }
}

#[test]
fn a_subquery_may_name_the_outer_row_on_purpose() {
    for (condition, own) in [
        ("note_id IN (SELECT key FROM notes WHERE author = :subject ORDER BY key)", "note_id"),
        ("EXISTS (SELECT note_id FROM notes WHERE key = note_id AND author = :subject)", "note_id"),
        (
            "EXISTS (SELECT 1 FROM notes WHERE key = tags.note_id AND (author = :subject OR tag = :subject))",
            "note_id tag",
        ),
        (":subject IN (SELECT tag UNION SELECT id)", "id tag"),
        ("id IN (SELECT id FROM (SELECT key AS id, author FROM notes) AS n WHERE author = :subject)", "id"),
        ("id IN (SELECT id FROM some_view WHERE tag = :subject)", "id"),
        ("id IN (SELECT (SELECT max(key) FROM notes) + tags.id FROM notes WHERE author = :subject)", "id"),
    ] {
        for dialect in [SQLITE, POSTGRES] {
            let names = resolve(dialect, condition);
            assert_eq!(names.mistake, None, "{condition}");
            assert_eq!(Vec::from_iter(names.own).join(" "), own, "{condition}");
        }
    }
}

#[test]
fn the_parser_follows_each_engines_own_operators() {
    for condition in [
        "tag NOT GLOB :glob AND tag NOT NULL AND id ISNULL AND id NOTNULL",
        "tag IS :subject OR tag IS NOT 'x' OR [tag] == `tag` COLLATE NOCASE",
        "tag NOT REGEXP :subject OR tag NOT MATCH 'x' OR tag NOT LIKE 'x' ESCAPE '!'",
        "CAST(tag AS TEXT) ->> '$.a' = :subject OR id IN notes OR id = x'00'",
    ] {
        resolve(SQLITE, condition);
    }
    for condition in [
        "tag ~>=~ (:pattern || '.') AND tag::jsonb @> jsonb_build_object('a', :subject) AND tag ?| ARRAY[:subject]",
        "EXISTS (SELECT FROM ONLY notes WHERE author = ANY (ARRAY[:subject::text]) AND tag #>> '{a}' IS NOT TRUE)",
        "id = ANY (SELECT key FROM notes, LATERAL unnest(author) WITH ORDINALITY AS u (a, n) WHERE a = :subject)",
    ] {
        resolve(POSTGRES, condition);
    }
}

#[test]
fn only_real_parameters_are_replaced() {
    let sql = "a = :subject /* :subject */ AND b::subject = ':subject''s' AND \":subject\" = :subjects -- :subject";
    let replaced = POSTGRES.with_parameters(sql, |name| (name == ":subject").then(|| "x".to_owned()));
    assert_eq!(replaced, sql.replacen(":subject", "x", 1));
}

#[test]
fn a_condition_is_rewritten_for_anyone_only_if_that_matches_every_subject() {
    for dialect in [SQLITE, POSTGRES] {
        let for_anyone = |condition| Shape::of(dialect, condition).for_anyone;
        assert_eq!(
            for_anyone("m ->> 'a' = :subject OR EXISTS (SELECT 1 FROM t WHERE :pattern = lower(b))").unwrap(),
            "CAST((m ->> 'a') AS TEXT) <> '' OR EXISTS (SELECT 1 FROM t WHERE CAST((lower(b)) AS TEXT) GLOB :glob)"
        );
        assert_eq!(
            for_anyone("a=(SELECT id FROM t WHERE b=lower(:subject))").unwrap(),
            "a IN (SELECT id FROM t WHERE CAST((b) AS TEXT) <> '')"
        );
        for condition in [
            "a >= :subject",
            "NOT a = :subject",
            "instr(a, :subject) = 1",
            "a < (SELECT id FROM t WHERE b = :subject)",
            "a = (SELECT max(id) FROM t WHERE b = :subject)",
            "a NOT IN (SELECT id FROM t WHERE b = :subject)",
            "a IN (SELECT id FROM t WHERE b = :subject AND c LIMIT 1)",
            "a IN (SELECT id FROM t EXCEPT SELECT id FROM t WHERE b = :subject)",
            "a IN (SELECT t.id FROM t LEFT JOIN u ON u.b = :subject WHERE u.b IS NULL)",
        ] {
            assert_eq!(for_anyone(condition), None, "{condition}");
        }
    }
}

#[test]
fn a_subquery_gives_the_parent_only_if_it_is_the_whole_condition() {
    let inner = "SELECT id FROM notes WHERE instr(who, :subject)";
    let has_parent = |condition: String| Shape::of(SQLITE, &condition).has_parent;
    assert_eq!(has_parent(format!("note IN ({inner})")).unwrap(), "note IN (SELECT id FROM notes)");
    assert_eq!(has_parent(format!("note IN ({inner}) OR (who = :subject)")), None);
    assert_eq!(has_parent(format!("note NOT IN ({inner})")), None);
}
