//! What the names of tables and columns suggest.

use crate::base::id_forms::{names_person, words};
use crate::decode::credentials::is_secret_column;
use crate::stores::api::{ColumnOutline, TableOutline};

/// The tables in which well-known tools note the migrations that they have run, without case and underscores.
const MIGRATIONS: &str = "alembicversion schemamigrations prismamigrations djangomigrations djangocontenttype \
    arinternalmetadata flywayschemahistory databasechangelog databasechangeloglock knexmigrations knexmigrationslock \
    sequelizemeta drizzlemigrations efmigrationshistory goosedbversion sqlxmigrations dieselschemamigrations \
    migratehistory migrations typeormmetadata kyselymigration kyselymigrationlock seaqlmigrations pgmigrations aerich";
const TEAMS: &str = "team org organization organisation workspace tenant company group channel room guild department";
const MEMBERSHIPS: &str = "member membership participant collaborator user share";
const CONVERSATIONS: &str = "chat conversation thread session message memory note comment post upload feedback";
const COMMON_WORK: &str = "project board document page folder wiki dashboard report template workflow rule prompt agent \
    assistant model tool dataset integration webhook";
const CATALOGUES: &str = "product plan price tag category role permission currency country language model feature sku";
const ACCOUNTING: &str = "payment receipt refund transaction charge payout bill transfer debt ledger";
const MONEY: &str = "amount total cent price currency sum tax vat fee";
const KEYS: &str = "id uuid uid key pk fk ref identifier";
/// Roles in which a person has a row as their own, or has a part in it.
const PARTIES: &str = "user author owner sender recipient receiver customer buyer seller payer payee member";
/// Roles in which a person only does something to a row.
const ACTORS: &str = "by creator editor approver reviewer assignee assigned manager inviter referrer moderator admin \
    last modifier updater supervisor";
const CONTACTS: &str = "email mail phone mobile ip";
const PERSONAL_DETAILS: &str = "address street city zip postcode postal ship birth birthday dob firstname lastname \
    surname username nickname avatar bio ssn iban";
const FREE_TEXTS: &str = "content body text message prompt response input output transcript comment query question \
    answer note memory summary payload data document embedding";

/// The words of a name in lower case and in the singular, so that `ChatMessages` equals `chat_message`.
fn singular_words(name: &str) -> Vec<String> {
    let singular = |word: String| {
        if let Some(stem) = word.strip_suffix("ies") {
            format!("{stem}y")
        } else if ["sses", "xes", "ches", "shes"].iter().any(|ending| word.ends_with(ending)) {
            word[..word.len() - 2].to_owned()
        } else if word.ends_with("ss") {
            word
        } else {
            word.strip_suffix('s').unwrap_or(&word).to_owned()
        }
    };
    words(name).into_iter().map(singular).collect()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn has_word(list: &str, name: &str) -> bool {
    singular_words(name).iter().any(|word| is_in(list, word))
}

/// What a column is named after: `created_by_id` after `created by`, and `userid` after `user`.
pub fn stem(column: &str) -> Vec<String> {
    let mut words = singular_words(column);
    if words.pop_if(|last| is_in(KEYS, last)).is_none()
        && let Some(last) = words.last_mut()
        && let Some(stem) = last.strip_suffix("id").filter(|stem| stem.len() > 3)
    {
        *last = stem.to_owned();
    }
    words
}

fn stem_is(list: &str, column: &str) -> bool {
    matches!(&stem(column)[..], [only] if is_in(list, only))
}

pub fn is_key(column: &str) -> bool {
    stem(column) != singular_words(column)
}

pub fn is_party(column: &str) -> bool {
    stem_is(PARTIES, column) || ["fromuser", "touser"].contains(&&*stem(column).concat())
}

pub fn is_owner(column: &str) -> bool {
    stem_is("owner", column)
}

pub fn is_actor(column: &str) -> bool {
    has_word(ACTORS, column)
}

pub fn is_creator(column: &str) -> bool {
    ["createdby", "createdbyuser", "creator", "uploadedby", "sentby", "postedby"].contains(&&*stem(column).concat())
}

pub fn is_team(column: &str) -> bool {
    stem_is(TEAMS, column)
}

/// Whether the column is named like the e-mail address of the row's own person, unlike `manager_email`.
pub fn is_own_email(column: &str) -> bool {
    let name = singular_words(column).concat();
    let name = name.strip_suffix("address").unwrap_or(&name);
    let prefix = name.strip_suffix("email").or(name.strip_suffix("mail"));
    prefix.is_some_and(|prefix| prefix.is_empty() || prefix == "primary" || is_in("user customer member", prefix))
}

/// Whether the column is named like a person's id in another system.
pub fn is_external_id(column: &str) -> bool {
    let systems = "crm external sso oauth oidc auth clerk firebase cognito slack stripe public";
    let is_of_person = |word: &String| is_in(systems, word) || is_in("user customer contact sub 0", word);
    let stem = stem(column);
    stem.iter().all(is_of_person) && (is_key(column) || stem.last().is_some_and(|last| last == "sub"))
}

impl ColumnOutline {
    /// A way to reach or to impersonate a person, which no record of accounts needs.
    pub(super) fn is_contact_or_secret(&self) -> bool {
        let mut words = singular_words(&self.name);
        words.pop_if(|last| is_in("address number", last));
        words.last().is_some_and(|last| is_in(CONTACTS, last)) || is_secret_column(&self.name)
    }

    pub(super) fn is_personal_detail(&self) -> bool {
        self.is_contact_or_secret()
            || has_word(PERSONAL_DETAILS, &self.name)
            || is_in(PERSONAL_DETAILS, &singular_words(&self.name).concat())
    }

    pub(super) fn is_name(&self) -> bool {
        has_word("name", &self.name)
    }

    pub(super) fn is_free_text(&self) -> bool {
        has_word(FREE_TEXTS, &self.name) || self.sample.has_long_values
    }
}

impl TableOutline {
    pub(super) fn column(&self, name: &str) -> Option<&ColumnOutline> {
        let exactly = self.columns.iter().find(|column| column.name == name);
        exactly.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }

    pub(super) fn only_key(&self) -> Option<&ColumnOutline> {
        if let [key] = &self.primary_key[..] { self.column(key) } else { None }
    }

    pub(super) fn likely_secrets(&self) -> Vec<String> {
        self.columns.iter().map(|column| &column.name).filter(|name| is_secret_column(name)).cloned().collect()
    }

    fn name_in_schema(&self) -> &str {
        &self.name[self.other_schema.as_ref().map_or(0, |schema| schema.len() + 1)..]
    }

    /// The words of its name, without an ending such as that of `Proxy_UserTable`.
    pub(super) fn words(&self) -> Vec<String> {
        let mut words = singular_words(self.name_in_schema());
        if words.len() > 1 {
            words.pop_if(|last| is_in("table tbl", last));
        }
        words
    }

    pub(super) fn is_named_like(&self, list: &str) -> bool {
        self.words().last().is_some_and(|last| is_in(list, last))
    }

    pub(super) fn is_of_people(&self) -> bool {
        let has_email = || self.columns.iter().any(|column| is_own_email(&column.name));
        names_person(&self.words().join("_"), "id")
            || (self.is_named_like("account profile client contact") && has_email())
            || self.words() == ["mastra", "resource"]
    }

    pub(super) fn is_of_migrations(&self) -> bool {
        is_in(MIGRATIONS, &words(self.name_in_schema()).concat())
    }

    /// `user_groups` has a `group_id` beside its own key, and only joins people to teams.
    pub(super) fn is_of_teams(&self) -> bool {
        let words = self.words();
        let points_at_teams = |column: &ColumnOutline| {
            words.len() > 1
                && is_team(&column.name)
                && words.ends_with(&stem(&column.name))
                && self.primary_key != [&*column.name]
        };
        self.is_named_like(TEAMS) && !self.columns.iter().any(points_at_teams)
    }

    /// The column that says which team a row is in.
    pub(super) fn team_column(&self) -> Option<&ColumnOutline> {
        self.columns.iter().find(|column| is_team(&column.name))
    }

    /// Whether its rows are things that the members of a team work on together.
    pub(super) fn is_of_common_work(&self) -> bool {
        self.is_named_like(COMMON_WORK)
    }

    pub(super) fn is_of_memberships(&self) -> bool {
        self.is_named_like(MEMBERSHIPS)
    }

    pub(super) fn is_of_conversations(&self) -> bool {
        self.is_named_like(CONVERSATIONS)
    }

    pub(super) fn is_catalogue(&self) -> bool {
        self.is_named_like(CATALOGUES)
    }

    /// A table of `read_receipts` has no sums of money.
    pub(super) fn is_of_accounts(&self) -> bool {
        let has_money = self.columns.iter().any(|column| has_word(MONEY, &column.name));
        let name = self.words().concat();
        self.is_named_like("invoice")
            || (has_money
                && (self.is_named_like(ACCOUNTING) || name.ends_with("creditnote") || name.ends_with("ledgerentry")))
    }

    /// If a column is named after this table's `key`, as `order_id` is after `shop_orders.id`: the words that the
    /// table's name has before that.
    pub(super) fn prefix_if_named_by(&self, key: &str, column: &str) -> Option<Vec<String>> {
        let words = self.words();
        let whole = singular_words(column).concat();
        let without_key = whole.strip_suffix(&singular_words(key).concat()).map(str::to_owned);
        let stems = [Some(stem(column).concat()), without_key, Some(whole)];
        let start = (0..words.len()).find(|&start| stems.contains(&Some(words[start..].concat())))?;
        Some(words[..start].to_vec())
    }
}
