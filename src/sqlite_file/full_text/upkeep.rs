//! How an application's triggers keep a full-text index in step with a table.

use anyhow::Result;
use rusqlite::Connection;

use crate::sqlite_file::Query;
use crate::sqlite_file::tokens::{Token, tokens};

/// Whether triggers fill an index with text that differs from its table's, and remove deleted rows from it. Such an
/// index cannot be checked against its table.
pub fn is_kept_with_other_text(db: &Connection, index: &str) -> Result<bool> {
    let triggers: Vec<String> = db.column("SELECT sql FROM sqlite_schema WHERE type = 'trigger'", [])?;
    let mut triggers: Vec<_> = triggers.iter().map(|sql| tokens(sql)).collect();
    triggers.retain(|tokens| {
        tokens.windows(2).any(|pair| (pair[0].is_word("into") || pair[0].is_word("from")) && pair[1].spells(index))
    });
    let columns: Vec<String> = db.column("SELECT name FROM pragma_table_info(?1)", [index])?;
    let copies_columns = |tokens: &Vec<Token>| columns.iter().all(|column| copies(tokens, column));
    Ok(triggers.iter().any(|tokens| deletes_in_time(tokens)) && !triggers.iter().any(copies_columns))
}

/// Whether a trigger removes a deleted row from the index. It must either run before the row is gone, or pass the old
/// text to the index's `delete` command.
fn deletes_in_time(trigger: &[Token]) -> bool {
    let event = trigger.iter().position(|token| ["delete", "insert", "update"].iter().any(|verb| token.is_word(verb)));
    let Some([.., timing, event]) = event.map(|at| &trigger[..=at]) else { return false };
    let gives_text = trigger.iter().any(|token| matches!(token, Token::Quoted(_)) && token.spells("delete"));
    event.is_word("delete") && (gives_text || !timing.is_word("after"))
}

/// Whether `new.column` appears unchanged in a list of values.
fn copies(trigger: &[Token], column: &str) -> bool {
    trigger.windows(5).any(|run| {
        matches!(run, [Token::Sign(','), new, Token::Sign('.'), name, Token::Sign(',' | ')')]
            if new.is_word("new") && name.spells(column))
    })
}
