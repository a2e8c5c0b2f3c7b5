//! Choices that have one name on the command line and in a config file.

/// Declares an enum with `ALL`, `name`, `Display`, `FromStr` and serde's traits. `$what` is its noun in an error.
macro_rules! named {
    ($(#[$doc:meta])* $what:literal => $kind:ident { $($(#[$each:meta])* $name:literal => $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$each])* #[serde(rename = $name)] $variant,)*
        }

        impl $kind {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name on the command line and in a config file.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $kind {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                Self::ALL.iter().copied().find(|choice| choice.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
                    let known = [$($name),*].join(", ");
                    $crate::Error::Setting(format!("there is no {} `{name}`; choose from {known}", $what))
                })
            }
        }
    };
}
