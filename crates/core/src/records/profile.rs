//! What an issuer says of a person, in an ID token and in their profile.

use serde_json::Value;

pub fn is_unverified(claims: &Value) -> bool {
    claims["email_verified"] == false || claims["email_verified"] == "false"
}

/// The ID token's claims count first. An address is verified only by a source that has it, and only if neither doubts it.
pub fn completed(signed: &Value, profile: &Value) -> Value {
    let mut all = profile.clone();
    for (name, value) in signed.as_object().into_iter().flatten() {
        if !value.is_null() {
            all[name] = value.clone();
        }
    }
    let (address, sources) = (all["email"].clone(), [signed, profile]);
    let doubts =
        |it: &&Value| is_unverified(it) && (it["email"].is_null() || it["email"] == address);
    let vouches = |it: &&Value| it["email"] == address && !it["email_verified"].is_null();
    let source = sources
        .into_iter()
        .find(doubts)
        .or(sources.into_iter().find(vouches));
    all["email_verified"] = source.map_or(Value::Null, |it| it["email_verified"].clone());
    all
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_address_is_verified_only_by_a_source_that_has_it_and_if_neither_doubts_it() {
        let (a, b, yes, no) = (Some("a"), Some("b"), Some(true), Some(false));
        let claims = |(address, flag): (Option<&str>, Option<bool>)| json!({"email": address, "email_verified": flag});
        for (signed, profile, expected) in [
            ((None, None), (b, yes), (b, yes)),
            ((None, no), (b, None), (b, no)),
            ((None, yes), (b, None), (b, None)),
            ((None, yes), (b, no), (b, no)),
            ((a, None), (b, yes), (a, None)),
            ((a, yes), (b, no), (a, yes)),
            ((a, yes), (a, no), (a, no)),
            ((a, None), (a, yes), (a, yes)),
        ] {
            assert_eq!(
                completed(&claims(signed), &claims(profile)),
                claims(expected),
                "{signed:?} {profile:?}"
            );
        }
    }
}
