//! The OIDC issuers at which any stranger can get a token, and what holds one to a single customer.

pub const GITHUB: &str = "token.actions.githubusercontent.com";

pub struct SharedIssuer {
    hosts: &'static [&'static str],
    /// The claims that begin with the customer's name, or are an id that no other customer has.
    pub own_claims: &'static [&'static str],
    subject_pins_owner: fn(&str) -> bool,
}

/// `job_workflow_ref` is none of them, as any repository can call a public workflow. Nor is `actor`,
/// who can be made to start a run in a stranger's repository.
const GITHUB_CLAIMS: &[&str] = &[
    "repository_owner_id",
    "repository_owner",
    "repository_id",
    "repository",
    "repo",
    "workflow_ref",
    "enterprise_id",
    "enterprise",
];

static ALL: [SharedIssuer; 5] = [
    SharedIssuer {
        hosts: &[GITHUB],
        own_claims: GITHUB_CLAIMS,
        subject_pins_owner: has_github_owner,
    },
    SharedIssuer {
        hosts: &["gitlab.com"],
        own_claims: &[
            "namespace_id",
            "namespace_path",
            "project_id",
            "project_path",
        ],
        subject_pins_owner: |it| follows(it, "project_path:") || follows(it, "project_id:"),
    },
    SharedIssuer {
        hosts: &["app.terraform.io", "app.eu.terraform.io"],
        own_claims: &[
            "terraform_organization_id",
            "terraform_organization_name",
            "terraform_project_id",
            "terraform_workspace_id",
        ],
        subject_pins_owner: |it| follows(it, "organization:"),
    },
    SharedIssuer {
        hosts: &["agent.buildkite.com"],
        own_claims: &["organization_id", "organization_slug", "pipeline_id"],
        subject_pins_owner: |it| follows(it, "organization:"),
    },
    SharedIssuer {
        hosts: &["accounts.google.com"],
        own_claims: &["hd", "email"],
        subject_pins_owner: is_literal,
    },
];

impl SharedIssuer {
    pub fn at(url: &str) -> Option<&'static Self> {
        let url = url.to_lowercase();
        let host = url.trim_start_matches("https://").trim_end_matches('/');
        ALL.iter().find(|issuer| issuer.hosts.contains(&host))
    }

    /// Whether only one customer's tokens have a `claim` that matches `glob`.
    pub fn pins_owner(&self, claim: &str, glob: &str) -> bool {
        match claim {
            "sub" => (self.subject_pins_owner)(glob),
            _ if !self.own_claims.contains(&claim) => false,
            "email" => glob.rsplit_once('@').is_some_and(|(name, domain)| {
                is_literal(domain) && (is_literal(name) || !is_public_mail(domain))
            }),
            _ => starts_with_owner(glob),
        }
    }
}

fn is_public_mail(domain: &str) -> bool {
    let public = [
        "gmail.com",
        "googlemail.com",
        "appspot.gserviceaccount.com",
        "developer.gserviceaccount.com",
    ];
    public.contains(&domain.to_lowercase().as_str())
}

fn is_literal(text: &str) -> bool {
    !text.is_empty() && !text.contains(['*', '?'])
}

fn starts_with_owner(value: &str) -> bool {
    value.split(['/', '@', ':']).next().is_some_and(is_literal)
}

fn follows(subject: &str, start: &str) -> bool {
    subject.strip_prefix(start).is_some_and(starts_with_owner)
}

/// A subject is `claim:value` pairs in any order. GitHub escapes a colon in a value, so no wildcard in
/// one can stand for a forged pair.
fn has_github_owner(subject: &str) -> bool {
    let mut words = subject.split(':');
    while let Some(claim) = words.next().filter(|claim| is_literal(claim)) {
        let value = (claim != "pull_request").then(|| words.next()).flatten();
        if GITHUB_CLAIMS.contains(&claim) && value.is_some_and(starts_with_owner) {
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
            assert!(has_github_owner(subject), "{subject}");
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
            assert!(!has_github_owner(subject), "{subject}");
        }
    }

    fn pins(url: &str, claim: &str, glob: &str) -> bool {
        SharedIssuer::at(url).unwrap().pins_owner(claim, glob)
    }

    #[test]
    fn each_issuer_is_pinned_by_its_customers_whole_name_and_by_no_less() {
        for (url, claim, own, open) in [
            (GITHUB, "repository", "acme/*", "*/shop"),
            (GITHUB, "repository_owner_id", "42", "42*"),
            (
                "https://gitlab.com",
                "sub",
                "project_path:acme/*",
                "project_path:*:ref:main",
            ),
            (
                "https://GitLab.com/",
                "project_path",
                "acme/shop/*",
                "acme*",
            ),
            (
                "https://app.terraform.io",
                "sub",
                "organization:acme:*",
                "organization:*:project:shop:*",
            ),
            (
                "https://app.eu.terraform.io",
                "terraform_organization_name",
                "acme",
                "acme-*",
            ),
            (
                "https://agent.buildkite.com",
                "sub",
                "organization:acme:*",
                "*:pipeline:shop:*",
            ),
            ("https://accounts.google.com", "sub", "1077", "10*"),
            (
                "https://accounts.google.com",
                "email",
                "*@acme.example",
                "deploy@*",
            ),
            (
                "https://accounts.google.com",
                "email",
                "one@gmail.com",
                "*@gmail.com",
            ),
        ] {
            assert!(
                pins(url, claim, own) && !pins(url, claim, open),
                "{url} {claim}"
            );
        }
    }

    #[test]
    fn what_any_customer_can_choose_pins_nothing() {
        for (url, claim) in [
            (GITHUB, "ref"),
            (GITHUB, "environment"),
            (GITHUB, "actor"),
            (GITHUB, "job_workflow_ref"),
            ("gitlab.com", "ref_protected"),
            ("app.terraform.io", "terraform_workspace_name"),
            ("agent.buildkite.com", "pipeline_slug"),
        ] {
            assert!(!pins(url, claim, "main"), "{claim}");
        }
        assert!(SharedIssuer::at("https://gitlab.acme.example").is_none());
        assert!(SharedIssuer::at(&format!("https://{GITHUB}/acme")).is_none());
    }
}
