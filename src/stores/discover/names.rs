//! Tells whether a file's name may be given to its store. A store's name is logged for good, and any word that is not
//! known to be impersonal may be someone's name.

const IMPERSONAL_WORDS: &str = "account adk agent agno ai analytic api app archive artifact assistant audit backup bot \
    cache chat checkpoint chroma chunk conversation copy crm customer data database db default demo dev doc document \
    embedding event export faiss file forum google graph history index job kb knowledge kuzu lance lancedb langchain \
    langgraph llamaindex local log main mem mem0 memories memory message name new note old openai order prod production \
    profile qdrant queue rag search session shop sqlite staging state storage store strand support task test thread \
    trace upload user vec vector";

/// Whether a file's name, without its extension, has only words such as `chat` and `history`.
pub fn is_impersonal(stem: &str) -> bool {
    let is_known = |word: &str| IMPERSONAL_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let mut words = stem.split(['_', '-', '.', ' ']).filter(|word| !word.is_empty());
    words.all(|word| is_known(word) || word.strip_suffix('s').is_some_and(is_known))
}
