//! AWS's regions. One that does not exist has no host, and would look like an outage.

use super::account::Account;
use crate::base::error::{Error, Result};
use crate::base::words;

const BY_PARTITION: [(&str, &str); 8] = [
    (
        "aws",
        "af-south-1 ap-east-1 ap-east-2 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2 \
         ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 ap-southeast-6 ap-southeast-7 \
         ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 eu-west-2 \
         eu-west-3 il-central-1 me-central-1 me-south-1 mx-central-1 sa-east-1 sa-west-1 us-east-1 us-east-2 \
         us-west-1 us-west-2",
    ),
    ("aws-cn", "cn-north-1 cn-northwest-1"),
    ("aws-us-gov", "us-gov-east-1 us-gov-west-1"),
    ("aws-eusc", "eusc-de-east-1"),
    ("aws-iso", "us-iso-east-1 us-iso-west-1"),
    ("aws-iso-b", "us-isob-east-1 us-isob-west-1"),
    ("aws-iso-e", "eu-isoe-west-1"),
    ("aws-iso-f", "us-isof-east-1 us-isof-south-1"),
];

pub fn partition_of(region: &str) -> Option<&'static str> {
    let found = BY_PARTITION
        .iter()
        .find(|(_, regions)| regions.split(' ').any(|known| known == region));
    found.map(|(partition, _)| *partition)
}

impl Account {
    /// Credentials work in one partition only.
    pub fn check_region(&self, region: &str) -> Result<()> {
        let why = match partition_of(region) {
            Some(partition) if partition == self.partition => return Ok(()),
            Some(_) => format!(
                "{region} is not in the account's partition, `{}`.",
                self.partition
            ),
            None if self.new_regions.iter().any(|new| new == region) => return Ok(()),
            None => {
                let known = BY_PARTITION
                    .iter()
                    .flat_map(|(_, regions)| regions.split(' '));
                let unknown = words::unknown("region", region, known);
                format!(
                    "{unknown} If AWS has opened it lately, add it to the account's `new_regions`."
                )
            }
        };
        Err(Error::invalid("region", why))
    }
}
