//! The groups of options that several commands share.

mod device;
mod history;
mod model_file;
mod reading;
mod scoring;
mod settings;
mod transfer;

pub use device::Device;
pub use history::{History, read_history};
pub use model_file::ModelFile;
pub use reading::Reading;
pub use scoring::Scoring;
pub use settings::{Settings, read_config};
pub use transfer::TransferFiles;
