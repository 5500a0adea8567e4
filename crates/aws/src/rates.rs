//! How many calls a second each AWS service gets from one replica.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use ensured_core::base::words;

use crate::pace::Pace;

/// Well under each service's quota, which all callers in the account share.
const USUAL: [(&str, u32); 13] = [
    ("eks", 10),
    ("elasticloadbalancing", 10),
    ("ec2", 20),
    ("apigateway", 5),
    ("ecr", 20),
    ("iam", 20),
    ("kms", 100),
    ("logs", 10),
    (ROUTE_53, 4),
    ("s3", 100),
    ("sns", 20),
    ("sqs", 100),
    ("sts", 20),
];
/// It takes 5 in any one second, so it gets no burst.
const ROUTE_53: &str = "route53";
const BURST: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Rates(BTreeMap<&'static str, u32>);

impl Default for Rates {
    fn default() -> Self {
        Self(USUAL.into())
    }
}

impl Rates {
    /// It does not raise that of Route 53, whose limit AWS fixes.
    pub fn for_all(rate: NonZeroU32) -> Self {
        let of = |(service, usual): (&'static str, u32)| match service {
            ROUTE_53 => (service, usual.min(rate.get())),
            _ => (service, rate.get()),
        };
        Self(USUAL.map(of).into())
    }

    pub fn by_service(named: BTreeMap<String, NonZeroU32>) -> Result<Self, String> {
        let mut rates = Self::default();
        for (service, rate) in named {
            let unknown = || words::unknown("service", &service, USUAL.iter().map(|it| it.0));
            *rates.0.get_mut(service.as_str()).ok_or_else(unknown)? = rate.get();
        }
        Ok(rates)
    }

    pub(crate) fn pace(&self, service: &str) -> Pace {
        let each = Duration::from_secs(1) / self.0.get(service).copied().unwrap_or(1);
        Pace::new(
            each.max(Duration::from_micros(1)),
            if service == ROUTE_53 { each } else { BURST },
        )
    }
}
