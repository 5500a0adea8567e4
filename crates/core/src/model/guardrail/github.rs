//! Whether trust in GitHub Actions is held to one owner's repositories.

use crate::policy::trust::Trusted;

pub(super) const ISSUER: &str = "token.actions.githubusercontent.com";

/// The claims that begin with the caller's owner or are its id. `job_workflow_ref` is none of them,
/// as any repository can call a public workflow.
const OWN_CLAIMS: [&str; 6] = [
    "repo",
    "repository",
    "repository_id",
    "repository_owner",
    "repository_owner_id",
    "workflow_ref",
];

pub(super) const CURE: &str = "Add a StringLike condition on `token.actions.githubusercontent.com:sub`. Use \
    `repo:OWNER@OWNER_ID/REPOSITORY@REPOSITORY_ID:*` for a repository that was created or renamed since 15 July 2026, \
    and `repo:OWNER/REPOSITORY:*` for an older one, or list both. The owner must have no wildcard.";

pub(super) fn pins_owner(trusted: &Trusted) -> bool {
    trusted.claim_is_held_to("sub", subject_pins_owner)
        || OWN_CLAIMS
            .iter()
            .any(|claim| trusted.claim_is_held_to(claim, starts_with_owner))
}

fn is_literal(text: &str) -> bool {
    !text.is_empty() && !text.contains(['*', '?'])
}

fn starts_with_owner(value: &str) -> bool {
    value.split(['/', '@']).next().is_some_and(is_literal)
}

/// A subject is `claim:value` pairs in any order. GitHub escapes a colon in a value, so no wildcard in
/// one can stand for a forged pair.
fn subject_pins_owner(subject: &str) -> bool {
    let mut words = subject.split(':');
    while let Some(claim) = words.next().filter(|claim| is_literal(claim)) {
        let value = (claim != "pull_request").then(|| words.next()).flatten();
        if OWN_CLAIMS.contains(&claim) && value.is_some_and(starts_with_owner) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_pins_an_owner_wherever_its_template_puts_one() {
        for subject in [
            "repo:acme/*",
            "repo:acme@42/shop@7:ref:refs/heads/main",
            "repo:acme@*/shop@*:*",
            "ref:refs/heads/main:repo:acme/shop",
            "environment:*:repository_owner:acme",
            "pull_request:repository_id:7",
            "repository_owner_id:42:*",
            "workflow_ref:acme/shop/.github/workflows/*",
        ] {
            assert!(subject_pins_owner(subject), "{subject}");
        }
    }

    #[test]
    fn a_subject_that_another_owner_could_have_does_not() {
        for subject in [
            "*",
            "repo:*",
            "repo:acme*/shop:*",
            "repo:acm?/shop:*",
            "repo:*@42/*",
            "repo:/shop",
            "*repo:acme/*",
            "*:repo:acme/*",
            "ref:refs/heads/main:repo:*",
            "environment:repo:acme/shop",
            "repository_owner_id:42*",
            "job_workflow_ref:acme/shared/.github/workflows/deploy.yml@refs/heads/main",
        ] {
            assert!(!subject_pins_owner(subject), "{subject}");
        }
    }
}
