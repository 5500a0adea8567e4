//! Finding what is plainly a secret among values that many can read.

use serde_json::Value;

/// The last words of a name that holds a secret, without their separators.
const ENDINGS: [&str; 15] = [
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credentials",
    "apikey",
    "authkey",
    "clientkey",
    "privatekey",
    "privatekeypem",
    "privatekeyopenssh",
    "secretkey",
    "secretaccesskey",
];

/// The path of the first secret in `value`, and what gives it away. Neither holds the secret.
pub fn find(path: &str, value: &Value) -> Option<(String, &'static str)> {
    let text = match value {
        Value::Object(members) => {
            return (members.iter()).find_map(|(name, it)| find(&format!("{path}.{name}"), it));
        }
        Value::Array(items) => return items.iter().find_map(|it| find(path, it)),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ (Value::Object(_) | Value::Array(_))) => return find(path, &inner),
            _ => text.trim().to_owned(),
        },
        // Other numbers are counts and limits, as in `max_token`.
        Value::Number(number) if path.to_lowercase().contains("pass") => number.to_string(),
        _ => return None,
    };
    let sign = if text.contains("-----BEGIN") && text.contains("PRIVATE KEY") {
        "holds a private key"
    } else if has_url_password(&text) || has_password_setting(&text) {
        "holds a password"
    } else if is_named_as_one(path) && !text.is_empty() && !text.starts_with("arn:") {
        "is named like a secret"
    } else {
        return None;
    };
    Some((path.to_owned(), sign))
}

fn is_named_as_one(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    let name = name.replace(|c: char| !c.is_ascii_alphabetic(), "");
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// As in `postgres://app:PASSWORD@host`.
fn has_url_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority = rest.split(['/', '?', ' ', '\n']).next().unwrap_or_default();
        let login = authority
            .rsplit_once('@')
            .and_then(|(login, _)| login.split_once(':'));
        login.is_some_and(|(_, password)| !password.is_empty())
    })
}

/// As in `Host=db;Password=PASSWORD` or `?user=app&password=PASSWORD`.
fn has_password_setting(text: &str) -> bool {
    let mut settings = text
        .split([';', '&', '?', ' ', '\n'])
        .filter_map(|it| it.split_once('='));
    settings.any(|(name, value)| name.to_lowercase().ends_with("password") && !value.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_found_by_its_name_or_its_form_at_any_depth() {
        let key = "-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----";
        for (values, path) in [
            (json!({"password": "x"}), "password"),
            (json!({"DB_PASSWORD_2": 123456}), "DB_PASSWORD_2"),
            (json!({"db": {"masterPassword": "x"}}), "db.masterPassword"),
            (json!({"users": [{"api-key": "x"}]}), "users.api-key"),
            (json!({"join_token": ["x"]}), "join_token"),
            (json!({"client_secret": "x"}), "client_secret"),
            (
                json!({"aws_secret_access_key": "x"}),
                "aws_secret_access_key",
            ),
            (json!({"config": "{\"token\": \"x\"}"}), "config.token"),
            (json!({"pem": key}), "pem"),
            (json!({"url": "postgres://app:x@db.example.com/app"}), "url"),
            (json!({"url": "rediss://:x@cache.example.com"}), "url"),
            (json!({"dsn": "Host=db;Password=x;"}), "dsn"),
            (
                json!({"jdbc": "jdbc:mysql://db/app?user=a&password=x"}),
                "jdbc",
            ),
        ] {
            let found = find("outputs", &values).map(|(path, _)| path);
            assert_eq!(found, Some(format!("outputs.{path}")), "{values}");
        }
    }

    #[test]
    fn what_only_names_or_describes_a_secret_is_none() {
        let values = json!({
            "password": "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbCdEf",
            "secret_name": "db", "password_parameter": "/prod/db", "token_url": "https://id.example.com:8443/a@b",
            "manage_master_user_password": true, "max_token": 4096, "http_tokens": "required", "token": "", "secret": null,
            "secrets": {"db_arn": "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db"},
            "public_key": "ssh-ed25519 AAAA", "kms_key": "alias/db", "access_key_id": "AKIA",
            "ca": "-----BEGIN CERTIFICATE-----", "url": "postgres://app@db.example.com:5432/app",
            "image": "docker://registry.example.com/app:1@sha256:1",
        });
        assert_eq!(find("outputs", &values), None);
    }
}
