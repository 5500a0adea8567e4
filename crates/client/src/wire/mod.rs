//! The JSON that the API takes and gives. The report and the command line use the same types.

mod answers;
mod consent;
mod items;
mod queries;
mod requests;

pub use answers::*;
pub use consent::*;
pub use items::*;
pub use queries::*;
pub use requests::*;
