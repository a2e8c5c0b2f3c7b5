//! The columns of times and of assets, for a model that was fitted on tables in memory.

use super::Model;

impl Model {
    /// The same model, which remembers the names of the columns that hold each row's `time` and `stream`, as one
    /// that is fitted on a file does. Later data are then read by those columns, if they have them.
    pub fn with_key_columns(mut self, time: Option<String>, stream: Option<String>) -> Self {
        self.header.recipe.time = time;
        self.header.recipe.stream = stream;
        self
    }
}
