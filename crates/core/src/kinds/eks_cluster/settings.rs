//! Readers for a cluster's own settings, and the steps that EKS takes with them.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::base::input::{self, as_list};
use crate::base::words::bare;
use crate::kinds::readers;

/// In the only order that EKS moves through them.
const MODES: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];
pub const LOG_TYPES: [&str; 5] = [
    "api",
    "audit",
    "authenticator",
    "controllerManager",
    "scheduler",
];

fn list(
    typed: &Value,
    count: RangeInclusive<usize>,
    read: impl Fn(&str) -> Result<String, String>,
) -> Result<Value, String> {
    let texts: Result<Vec<_>, _> = as_list(typed).iter().map(input::text).collect();
    match readers::sorted(&texts?, read)? {
        all if count.contains(&all.len()) => Ok(all.into()),
        all => Err(format!(
            "must have {} to {} members, not {}.",
            count.start(),
            count.end(),
            all.len()
        )),
    }
}

pub fn subnets(typed: &Value) -> Result<Value, String> {
    list(typed, 2..=100, |id| readers::ec2_id("subnet", id))
}

pub fn security_groups(typed: &Value) -> Result<Value, String> {
    list(typed, 1..=5, |id| readers::ec2_id("sg", id))
}

pub fn ranges(typed: &Value) -> Result<Value, String> {
    list(typed, 1..=40, |range| Ok(readers::cidr(range)?.to_string()))
}

pub fn range(typed: &Value) -> Result<Value, String> {
    Ok(readers::cidr(&input::text(typed)?)?.to_string().into())
}

pub fn log_types(typed: &Value) -> Result<Value, String> {
    list(typed, 1..=LOG_TYPES.len(), |word| {
        readers::word(word, &LOG_TYPES).map(Into::into)
    })
}

pub fn mode(typed: &Value) -> Result<Value, String> {
    readers::one_of(typed, &MODES)
}

pub fn ip_family(typed: &Value) -> Result<Value, String> {
    readers::one_of(typed, &["ipv4", "ipv6"])
}

fn minor(version: &str) -> Option<i64> {
    version.strip_prefix("1.")?.parse().ok()
}

pub fn version(typed: &Value) -> Result<Value, String> {
    match minor(input::text(typed)?.trim().trim_start_matches('v')) {
        Some(minor @ 10..100) => Ok(format!("1.{minor}").into()),
        Some(minor @ 1..10) => Err(format!(
            "is 1.{minor}, which EKS has never had. For 1.{minor}0, put it in quotes."
        )),
        _ => Err("must be a minor version of Kubernetes, such as \"1.33\".".into()),
    }
}

/// Why EKS would not go from one version or mode to another.
pub fn check_step(from: &Value, to: &Value) -> Result<(), String> {
    let (from, to) = (bare(from), bare(to));
    let place =
        |it: &str| minor(it).or_else(|| Some(MODES.iter().position(|mode| *mode == it)? as i64));
    let Some((at, wanted)) = place(from).zip(place(to)) else {
        return Ok(());
    };
    let next = || {
        MODES
            .get(at as usize + 1)
            .map_or_else(|| format!("1.{}", at + 1), ToString::to_string)
    };
    match wanted - at {
        ..0 => Err(format!(
            "is {from} in AWS, and cannot go back to {to}. Declare {from}, or leave it out."
        )),
        2.. => Err(format!(
            "is {from} in AWS, and moves one step at a time. Apply {} first.",
            next()
        )),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_version_that_has_lost_its_zero_is_refused() {
        assert_eq!(
            [json!(" v1.30"), json!(1.31)].map(|it| version(&it).unwrap()),
            ["1.30", "1.31"]
        );
        assert!(
            version(&json!(1.30))
                .unwrap_err()
                .contains("put it in quotes")
        );
        assert!(version(&json!("1.31.2")).is_err());
    }

    #[test]
    fn a_version_or_a_mode_moves_on_by_one_step() {
        let step = |from: &str, to: &str| check_step(&from.into(), &to.into());
        assert_eq!(
            (step("1.30", "1.31"), step("API_AND_CONFIG_MAP", "API")),
            (Ok(()), Ok(()))
        );
        assert!(
            step("1.30", "1.32")
                .unwrap_err()
                .contains("Apply 1.31 first")
        );
        assert!(
            step("CONFIG_MAP", "API")
                .unwrap_err()
                .contains("Apply API_AND_CONFIG_MAP first")
        );
        assert!(step("1.31", "1.30").unwrap_err().contains("cannot go back"));
    }
}
