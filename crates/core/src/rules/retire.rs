//! The tokens that retired consumers leave behind.

use uuid::Uuid;

use crate::base::glob::{glob_covers, glob_matches};
use crate::base::warning::{Warning, WarningCode};
use crate::records::access::{Caller, Grant};

/// Whether the token may be one of the retired consumers', and can do nothing that `caller` cannot.
pub fn may_be_theirs(caller: &Caller, token: &Grant) -> bool {
    let own = &caller.grant;
    let is_within = |outer: &[String], inner: &[String]| {
        (inner.iter()).all(|glob| outer.iter().any(|wider| glob_covers(wider, glob)))
    };
    let [reach, its_reach] = [own, token].map(|it| Vec::from_iter(it.key_globs()));
    let is_weaker = own.permission >= token.permission
        && is_within(&own.consumers, &token.consumers)
        && is_within(&reach, &its_reach);
    !token.covers_all_consumers() && (own.is_admin() || is_weaker)
}

/// Whether retiring all that match `retired` leaves the token no consumer. `covered` are those that it has had so far.
pub fn is_left_over(token: &Grant, retired: &str, covered: &[String]) -> bool {
    match covered {
        [] => (token.consumers.iter()).all(|glob| glob_covers(retired, glob)),
        covered => covered.iter().all(|it| glob_matches(retired, it, false)),
    }
}

pub fn live_token(name: &str, id: Uuid) -> Warning {
    WarningCode::LiveToken.saying(format!(
        "The token `{name}` still works, and covers no other consumer. To end it: ensured token revoke {id}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Permission, token};

    fn covering(glob: &str) -> Caller {
        let mut caller = Caller::clone(&token("t", Permission::Write));
        caller.grant.consumers = vec![glob.into()];
        caller
    }

    #[test]
    fn a_token_is_left_over_once_none_of_its_consumers_stays() {
        for (glob, retired, covered, expected) in [
            ("ads/*", "ads/*", "ads/prod ads/test", true),
            ("ads/*", "ads/prod", "ads/prod", true),
            ("ads/*", "ads/prod", "ads/prod ads/test", false),
            ("ads/new", "ads/*", "", true),
            ("shop/*", "ads/*", "", false),
        ] {
            let covered = Vec::from_iter(covered.split_whitespace().map(str::to_owned));
            let is_left = is_left_over(&covering(glob).grant, retired, &covered);
            assert_eq!(is_left, expected, "{glob} {retired}");
        }
    }

    #[test]
    fn a_caller_hears_only_of_tokens_within_its_own_scope() {
        let hears = |own, other| may_be_theirs(&covering(own), &covering(other).grant);
        assert!(hears("ads/*", "ads/prod") && hears("*", "ads/*"));
        assert!(!hears("ads/prod", "ads/*") && !hears("*", "*"));

        let team = covering("ads/*").grant;
        let (mut reader, mut narrow) = (covering("*"), covering("*"));
        reader.grant.permission = Permission::Read;
        narrow.grant.resources = vec!["iam_role/*".into()];
        assert!(!may_be_theirs(&reader, &team) && !may_be_theirs(&narrow, &team));
    }
}
