//! How AWS names resources, accounts and principals.

/// The parts of an ARN that name a resource.
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.strip_prefix("arn:")?.splitn(5, ':');
        let mut next = || parts.next();
        Some(Self {
            partition: next()?,
            service: next()?,
            region: next()?,
            account: next()?,
            resource: next()?,
        })
    }

    /// What follows `TYPE/` in an IAM ARN, path included.
    pub fn iam(&self, resource_type: &str) -> Option<&'a str> {
        let rest = self
            .resource
            .strip_prefix(resource_type)?
            .strip_prefix('/')?;
        (self.service == "iam" && !rest.is_empty()).then_some(rest)
    }

    /// The name in an IAM ARN of this type, without its path.
    pub fn iam_name(&self, resource_type: &str) -> Option<&'a str> {
        self.iam(resource_type)?
            .rsplit('/')
            .next()
            .filter(|name| !name.is_empty())
    }

    /// The role that this is, or that this is a session of.
    pub fn role_name(&self) -> Option<&'a str> {
        self.iam_name("role").or_else(|| {
            self.resource
                .strip_prefix("assumed-role/")?
                .split('/')
                .next()
        })
    }
}

pub fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// How AWS shows a role or a user once it is deleted.
pub fn is_unique_id(name: &str) -> bool {
    (name.starts_with("AROA") || name.starts_with("AIDA"))
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
