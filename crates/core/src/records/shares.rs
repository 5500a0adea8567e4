//! What each holder of one dependency has declared. The dependency's own declaration is their sum.

use serde::{Deserialize, Serialize};

use crate::model::spec::Declaration;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Shares {
    /// Empty while every holder declares all that the dependency does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sent: Vec<Share>,
    /// The last run of Terraform that has applied a holder.
    pub run: Option<String>,
    /// The holders that it has applied, none of which is therefore on its way out.
    pub in_run: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Share {
    pub holders: Vec<String>,
    pub declaration: Option<Declaration>,
}
