//! The options of `store add` that the kinds of store declare for themselves.

use clap::builder::{PossibleValuesParser, ValueParser};
use clap::{Arg, ArgMatches, Command, ValueHint};

use crate::cli::shared::args::not_blank;
use crate::stores::{Options, registry};

pub struct KindOptions(pub Options);

impl clap::Args for KindOptions {
    fn augment_args(command: Command) -> Command {
        command.args(registry::options().into_iter().map(|spec| {
            let argument = Arg::new(spec.name).long(spec.name).value_name(spec.value_name).help(spec.help);
            match spec.choices {
                [] => argument.value_parser(ValueParser::new(not_blank)).value_hint(ValueHint::Other),
                choices => argument.value_parser(PossibleValuesParser::new(choices)),
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for KindOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = registry::options()
            .into_iter()
            .filter_map(|spec| Some((spec.name, matches.get_one::<String>(spec.name)?.clone())));
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}
