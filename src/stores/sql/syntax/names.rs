//! Works out which table each name in a map's SQL belongs to, by SQL's rule: the innermost query that has it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Ident, InTarget, ObjectName, Query, Select, SelectItem, SetExpr, TableAlias, TableFactor,
    TableWithJoins, Visit, Visitor,
};

use super::Dialect;
use crate::base::text::quoted;
use crate::stores::sql::Table;

/// The columns that the built-in table functions return, unless they are named after the function or its alias.
const FUNCTION_COLUMNS: [&str; 3] = ["key", "value", "ordinality"];

/// A table, view or lookup as SQL names it. Both parts are as `Dialect::normal_name` returns them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RelationName {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Default)]
pub struct Names {
    /// Whether the parser could follow the SQL. If not, `relations`, `columns` and `own` hold every
    /// word that could be such a name.
    pub is_parsed: bool,
    pub relations: BTreeSet<RelationName>,
    /// The names of all columns that it reads, of whichever table.
    pub columns: BTreeSet<String>,
    /// The names of the columns that it reads from the row that the condition is about.
    pub own: BTreeSet<String>,
    pub has_unknown_column: bool,
    /// Describes a name that the engine accepts, but that the author cannot have meant.
    pub mistake: Option<String>,
}

type ColumnsOf<'a> = &'a dyn Fn(&RelationName) -> Option<Vec<String>>;

/// `sql` is a condition on a row of `about`, or else a query.
pub fn resolve(dialect: Dialect, sql: &str, about: Option<&Table>, columns_of: ColumnsOf<'_>) -> Names {
    let names = Names { is_parsed: true, ..Names::default() };
    let mut resolver =
        Resolver { dialect, columns_of, scopes: Vec::new(), has_own_row: about.is_some(), in_exists: false, names };
    let parsable = dialect.with_known_operators(sql);
    match about {
        Some(table) => {
            let Some(condition) = dialect.parse_condition(&parsable) else { return by_words(dialect, sql) };
            let alias =
                dialect.tokens(&table.alias).first().map(|&token| dialect.normal_word(token)).unwrap_or_default();
            let columns = table.columns.iter().map(String::as_str).chain(table.hidden_columns.iter().copied());
            let columns = Some(columns.map(|column| dialect.normal_name(column, true)).collect());
            resolver.scopes.push(Scope { relations: vec![Relation { alias, columns }], ..Scope::default() });
            _ = condition.visit(&mut resolver);
        }
        None => {
            let Some(query) = dialect.parse_query(&parsable) else { return by_words(dialect, sql) };
            _ = query.visit(&mut resolver);
        }
    }
    resolver.names
}

fn by_words(dialect: Dialect, sql: &str) -> Names {
    let tokens = dialect.tokens(sql);
    let mut names = Names::default();
    for (position, &token) in tokens.iter().enumerate().filter(|(_, token)| token.is_word) {
        let name = dialect.normal_word(token);
        if tokens[..position].iter().any(|earlier| earlier.is("FROM")) {
            let schema = match tokens[..position] {
                [.., schema, dot] if dot.is(".") => Some(dialect.normal_word(schema)),
                _ => None,
            };
            names.relations.insert(RelationName { schema, name: name.clone() });
        }
        names.own.insert(name.clone());
        names.columns.insert(name);
    }
    names
}

/// An entry of a `FROM` list.
#[derive(Clone)]
struct Relation {
    alias: String,
    /// The relation's columns. `None` if they are unknown, in which case it may have any column.
    columns: Option<Vec<String>>,
}

/// What one query makes visible.
#[derive(Default)]
struct Scope {
    /// The queries of its `WITH`.
    named_queries: Vec<Relation>,
    relations: Vec<Relation>,
    /// Whether it stands under `EXISTS`, which ignores its result columns.
    is_existence_test: bool,
}

/// One use of a column.
struct ColumnUse {
    name: String,
    is_qualified: bool,
    /// The position of the scope, and of the relation in it. `None` if no relation has the column.
    source: Option<(usize, usize)>,
}

struct Resolver<'a> {
    dialect: Dialect,
    columns_of: ColumnsOf<'a>,
    /// The outermost comes first.
    scopes: Vec<Scope>,
    /// Whether the first scope is the row that a condition is about.
    has_own_row: bool,
    /// Whether the next query is the operand of `EXISTS`.
    in_exists: bool,
    names: Names,
}

impl Visitor for Resolver<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.enter(query);
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.scopes.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<()> {
        let relations = self.relations_in(&select.from);
        if let Some(scope) = self.scopes.last_mut() {
            scope.relations = relations;
            if !scope.is_existence_test {
                select.projection.iter().for_each(|item| self.check_result_column(item));
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        self.in_exists = matches!(expression, Expr::Exists { .. });
        self.check_two_spellings(expression);
        for (left, right) in compared_pairs(expression) {
            self.check_comparison(left, right);
        }
        if let Some(ColumnUse { name, source, .. }) = self.column_use(expression) {
            // PostgreSQL takes a table's name for its whole row.
            let is_whole_row = self.scopes.iter().flat_map(|scope| &scope.relations).any(|table| table.alias == name);
            self.names.has_unknown_column |= source.is_none() && !is_whole_row;
            if self.has_own_row && matches!(source, Some((0, _))) {
                self.names.own.insert(name.clone());
            }
            self.names.columns.insert(name);
        }
        ControlFlow::Continue(())
    }
}

impl Resolver<'_> {
    /// A subquery's result column that comes from the outer row can make `a IN (SELECT a ...)` true of every row.
    fn check_result_column(&mut self, item: &SelectItem) {
        let uses = self.uses_in(item);
        let outer = Vec::from_iter(uses.iter().filter(|column| self.is_outer(column)));
        let suspect = outer.iter().find(|column| !column.is_qualified || outer.len() == uses.len());
        if let Some(column) = suspect {
            self.refuse(column);
        }
    }

    /// An author who writes both `post` and `likes.post` in one test takes them for two columns.
    fn check_two_spellings(&mut self, expression: &Expr) {
        let joins_tests = matches!(expression, Expr::BinaryOp { op: BinaryOperator::And | BinaryOperator::Or, .. });
        if self.scopes.len() < 2 || joins_tests || matches!(expression, Expr::Nested(_) | Expr::UnaryOp { .. }) {
            return;
        }
        let uses = self.uses_in(expression);
        let is_also_qualified = |column: &ColumnUse| {
            uses.iter().any(|other| other.is_qualified && (&other.name, other.source) == (&column.name, column.source))
        };
        if let Some(column) =
            uses.iter().find(|column| !column.is_qualified && self.is_outer(column) && is_also_qualified(column))
        {
            self.refuse(column);
        }
    }

    /// A comparison in a subquery is meant to join it to the outer row. It joins nothing if both sides are one
    /// column, or if both come from the outer row.
    fn check_comparison(&mut self, left: &Expr, right: &Expr) {
        if self.scopes.len() < 2 {
            return;
        }
        let mut uses = self.uses_in(left);
        let of_right = self.uses_in(right);
        if uses.is_empty() || of_right.is_empty() {
            return;
        }
        uses.extend(of_right);
        if uses.iter().all(|column| self.is_outer(column))
            && let Some(column) = uses.iter().find(|column| !column.is_qualified)
        {
            self.refuse(column);
        }
        if let (Some(left), Some(right)) = (self.column_use(left), self.column_use(right))
            && left.source.is_some()
            && (&left.name, left.source) == (&right.name, right.source)
        {
            let mistake = format!("a subquery compares the column {} with itself", quoted(&left.name));
            self.names.mistake.get_or_insert(mistake);
        }
    }

    /// Whether a subquery that has tables of its own takes this column from outside.
    fn is_outer(&self, column: &ColumnUse) -> bool {
        let innermost = self.scopes.len() - 1;
        !self.scopes[innermost].relations.is_empty() && column.source.is_some_and(|(scope, _)| scope < innermost)
    }

    fn refuse(&mut self, column: &ColumnUse) {
        let name = quoted(&column.name);
        self.names.mistake.get_or_insert(if column.is_qualified {
            format!("a subquery returns the outer row's own column {name}")
        } else {
            format!("the table of a subquery has no column {name}")
        });
    }

    /// The columns that a piece of the tree uses itself, outside any subquery in it.
    fn uses_in(&self, node: &impl Visit) -> Vec<ColumnUse> {
        let mut collector = Collector { resolver: self, depth: 0, uses: Vec::new() };
        _ = node.visit(&mut collector);
        collector.uses
    }

    fn column_use(&self, expression: &Expr) -> Option<ColumnUse> {
        let (qualifier, column) = match expression {
            Expr::Identifier(column) => (None, column),
            Expr::CompoundIdentifier(parts) => match &parts[..] {
                [.., table, column] => (Some(self.normal(table)), column),
                _ => return None,
            },
            _ => return None,
        };
        let name = self.normal(column);
        let has_it = |relation: &Relation| {
            qualifier.as_ref().is_none_or(|qualifier| *qualifier == relation.alias)
                && relation.columns.as_ref().is_none_or(|columns| columns.contains(&name))
        };
        let mut scopes = self.scopes.iter().enumerate().rev();
        let source = scopes.find_map(|(position, scope)| Some((position, scope.relations.iter().position(has_it)?)));
        Some(ColumnUse { name, is_qualified: qualifier.is_some(), source })
    }

    fn enter(&mut self, query: &Query) {
        self.scopes.push(Scope { is_existence_test: std::mem::take(&mut self.in_exists), ..Scope::default() });
        for named in query.with.iter().flat_map(|with| &with.cte_tables) {
            let columns = self.result_columns(&named.query);
            let relation = self.aliased(String::new(), columns, Some(&named.alias));
            if let Some(scope) = self.scopes.last_mut() {
                scope.named_queries.push(relation);
            }
        }
    }

    fn relations_in(&mut self, from: &[TableWithJoins]) -> Vec<Relation> {
        let mut relations = Vec::new();
        for table in from {
            for factor in [&table.relation].into_iter().chain(table.joins.iter().map(|join| &join.relation)) {
                match factor {
                    TableFactor::NestedJoin { table_with_joins, alias: None } => {
                        relations.extend(self.relations_in(std::slice::from_ref(table_with_joins)));
                    }
                    _ => relations.push(self.relation(factor)),
                }
            }
        }
        relations
    }

    fn relation(&mut self, factor: &TableFactor) -> Relation {
        match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let name = self.relation_name(name);
                let mut named_queries = self.scopes.iter().rev().flat_map(|scope| &scope.named_queries);
                let columns = match named_queries.find(|query| name.schema.is_none() && query.alias == name.name) {
                    Some(query) => query.columns.clone(),
                    None => {
                        self.names.relations.insert(name.clone());
                        self.stored_columns(&name)
                    }
                };
                self.aliased(name.name, columns, alias.as_ref())
            }
            TableFactor::Table { name, alias, .. } | TableFactor::Function { name, alias, .. } => {
                self.function(self.relation_name(name), alias.as_ref())
            }
            TableFactor::UNNEST { alias, .. } => {
                self.function(RelationName { schema: None, name: "unnest".to_owned() }, alias.as_ref())
            }
            TableFactor::Derived { subquery, alias, .. } => {
                let columns = self.result_columns(subquery);
                self.aliased(String::new(), columns, alias.as_ref())
            }
            _ => Relation { alias: String::new(), columns: None },
        }
    }

    fn function(&self, name: RelationName, alias: Option<&TableAlias>) -> Relation {
        let known = self.stored_columns(&name);
        let mut relation = self.aliased(name.name, known.or(Some(FUNCTION_COLUMNS.map(str::to_owned).into())), alias);
        relation.columns.get_or_insert_default().push(relation.alias.clone());
        relation
    }

    fn stored_columns(&self, name: &RelationName) -> Option<Vec<String>> {
        Some((self.columns_of)(name)?.iter().map(|column| self.dialect.normal_name(column, true)).collect())
    }

    /// Applies `AS name (columns)`, which renames the first columns.
    fn aliased(&self, name: String, mut columns: Option<Vec<String>>, alias: Option<&TableAlias>) -> Relation {
        let Some(alias) = alias else { return Relation { alias: name, columns } };
        if let Some(columns) = &mut columns {
            let renamed = ..alias.columns.len().min(columns.len());
            columns.splice(renamed, alias.columns.iter().map(|column| self.normal(&column.name)));
        }
        Relation { alias: self.normal(&alias.name), columns }
    }

    fn result_columns(&mut self, query: &Query) -> Option<Vec<String>> {
        self.enter(query);
        let columns = self.result_columns_of_set(&query.body);
        self.scopes.pop();
        columns
    }

    fn result_columns_of_set(&mut self, set: &SetExpr) -> Option<Vec<String>> {
        let select = match set {
            SetExpr::Select(select) => select,
            SetExpr::Query(query) => return self.result_columns(query),
            SetExpr::SetOperation { left, .. } => return self.result_columns_of_set(left),
            SetExpr::Values(values) => {
                return Some((1..=values.rows.first()?.len()).map(|number| format!("column{number}")).collect());
            }
            _ => return None,
        };
        let mut columns = Vec::new();
        for item in &select.projection {
            match item {
                SelectItem::ExprWithAlias { alias, .. } => columns.push(self.normal(alias)),
                // PostgreSQL names a cast after its column, so any expression of one column may have that name.
                SelectItem::UnnamedExpr(expression) => {
                    columns.push(self.uses_in(expression).pop().map(|column| column.name).unwrap_or_default());
                }
                _ => {
                    for relation in self.relations_in(&select.from) {
                        columns.extend(relation.columns?);
                    }
                }
            }
        }
        Some(columns)
    }

    fn relation_name(&self, name: &ObjectName) -> RelationName {
        let mut parts = name.0.iter().rev().filter_map(|part| Some(self.normal(part.as_ident()?)));
        RelationName { name: parts.next().unwrap_or_default(), schema: parts.next() }
    }

    fn normal(&self, name: &Ident) -> String {
        self.dialect.normal_name(&name.value, name.quote_style.is_some())
    }
}

/// The operands that an expression compares with each other. Two rows of values are compared item by item.
fn compared_pairs(expression: &Expr) -> Vec<(&Expr, &Expr)> {
    use BinaryOperator::{Eq, GtEq, LtEq};
    let pairs = match expression {
        Expr::BinaryOp { left, op: Eq | LtEq | GtEq, right } | Expr::IsNotDistinctFrom(left, right) => {
            vec![(&**left, &**right)]
        }
        Expr::Between { expr, low, high, .. } => vec![(&**expr, &**low), (&**expr, &**high)],
        Expr::In { expr, target: InTarget::List(items), .. } => items.iter().map(|item| (&**expr, item)).collect(),
        _ => Vec::new(),
    };
    let by_item = pairs.into_iter().flat_map(|pair| match pair {
        (Expr::Tuple(left), Expr::Tuple(right)) => left.iter().zip(right).collect(),
        _ => vec![pair],
    });
    by_item.collect()
}

/// False for a query such as `SELECT a`, whose names are those of the query around it.
fn has_tables(query: &Query) -> bool {
    !matches!(&*query.body, SetExpr::Select(select) if select.from.is_empty())
}

/// Gathers the columns for `Resolver::uses_in`.
struct Collector<'r, 'a> {
    resolver: &'r Resolver<'a>,
    /// How many subqueries the visit is inside.
    depth: usize,
    uses: Vec<ColumnUse>,
}

impl Visitor for Collector<'_, '_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        if has_tables(query) {
            self.depth += 1;
            // What a subquery returns comes from no one relation, and so is never taken for the outer row's.
            self.uses.push(ColumnUse { name: String::new(), is_qualified: true, source: None });
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.depth -= usize::from(has_tables(query));
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        if self.depth == 0 {
            self.uses.extend(self.resolver.column_use(expression));
        }
        ControlFlow::Continue(())
    }
}
