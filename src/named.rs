//! Choices that have one name on the command line and in a config file.

use strum::VariantArray;

use crate::{Error, Result};

/// Gives an enum `ALL`, `name` and `FromStr`. The enum derives `strum::VariantArray` and `strum::IntoStaticStr`, and
/// `$noun` is what an error calls it.
macro_rules! named {
    ($choice:ident, $noun:literal) => {
        impl $choice {
            /// Every choice.
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

            /// Its name on the command line and in a config file.
            pub fn name(self) -> &'static str {
                self.into()
            }
        }

        impl std::str::FromStr for $choice {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                $crate::named::parse(name, $noun)
            }
        }
    };
}

/// The choice of this name, in any case and with any spaces around it. The error lists the names that exist.
pub(crate) fn parse<Choice>(name: &str, noun: &str) -> Result<Choice>
where
    Choice: Copy + VariantArray + Into<&'static str>,
{
    let known: Vec<&str> = Choice::VARIANTS.iter().map(|&choice| choice.into()).collect();
    match known.iter().position(|known| known.eq_ignore_ascii_case(name.trim())) {
        Some(index) => Ok(Choice::VARIANTS[index]),
        None => Err(Error::Setting(format!("there is no {noun} `{name}`; choose from {}", known.join(", ")))),
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::{Debug, Display};
    use std::str::FromStr;

    use serde::Serialize;

    use crate::Error;
    use crate::kernels::Function;
    use crate::stats::search::Search;
    use crate::tune::{Criterion, Rule};

    fn assert_one_name_each<Choice>(choices: &[Choice])
    where
        Choice: Debug + Display + FromStr<Err = Error> + PartialEq + Serialize,
    {
        for choice in choices {
            let name = choice.to_string();
            assert_eq!(serde_json::to_value(choice).unwrap(), name);
            assert_eq!(&format!(" {} ", name.to_uppercase()).parse::<Choice>().unwrap(), choice);
        }
    }

    #[test]
    fn a_choice_has_the_same_name_in_a_file_and_on_the_command_line() {
        assert_one_name_each(Function::ALL);
        assert_one_name_each(Search::ALL);
        assert_one_name_each(Criterion::ALL);
        assert_one_name_each(Rule::ALL);
        assert_eq!(Function::TStudent.name(), "t-student");
        assert_eq!(Function::Nnk11.name(), "nnk11");
    }

    #[test]
    fn an_unknown_name_is_answered_with_the_known_ones() {
        let message = "swarm".parse::<Search>().unwrap_err().to_string();
        assert_eq!(message, "there is no search `swarm`; choose from grid, bayes, pso, cpso");
    }
}
