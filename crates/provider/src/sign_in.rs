//! Finding a token: the one in the environment, or one that the registry gives for the caller's identity.

use std::pin::Pin;

use anyhow::{Context, Result, bail};
use ensured_client::Client;
use secrecy::SecretString;
use serde_json::Value;

/// Asks STS for a token with the given audience. The binary supplies it, as only it has the SDK.
pub type AwsIdentity = fn(String) -> Pin<Box<dyn Future<Output = Result<String>> + Send>>;

pub enum Method {
    Oidc,
    Aws(AwsIdentity),
}

pub struct SignIn {
    pub method: Method,
    pub audience: String,
}

/// A variable that is set and not blank.
pub fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Method {
    pub fn read(typed: Option<&str>, aws: Option<AwsIdentity>) -> Result<Self> {
        match typed.map(str::to_lowercase).as_deref() {
            None | Some("oidc") => Ok(Self::Oidc),
            Some("aws") => aws.map(Self::Aws).context("sign_in = \"aws\" needs the AWS SDK, and this binary was built with --no-default-features"),
            Some(other) => bail!("sign_in: {}", ensured_core::base::words::unknown("value", other, ["oidc", "aws"])),
        }
    }
}

impl SignIn {
    pub async fn token(&self, registry: &Client) -> Result<SecretString> {
        let proof = match self.method {
            Method::Oidc => self.of_ci().await?,
            Method::Aws(ask) => ask(self.audience.clone())
                .await
                .context("STS gave no token to sign in with")?,
        };
        let mut client = registry.clone();
        client.token = Some(proof.into());
        Ok(client.exchange_token().await?.token.into())
    }

    async fn of_ci(&self) -> Result<String> {
        if let Some(given) = variable("ENSURED_OIDC_TOKEN") {
            return Ok(given);
        }
        let Some((url, key)) = variable("ACTIONS_ID_TOKEN_REQUEST_URL")
            .zip(variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
        else {
            return variable("TFC_WORKLOAD_IDENTITY_TOKEN_ENSURED").context(
                "Set ENSURED_TOKEN. To sign in instead, give a GitHub job `id-token: write`, put an OIDC token in \
                 ENSURED_OIDC_TOKEN, or set sign_in = \"aws\".",
            );
        };
        let request = reqwest::Client::new()
            .get(url)
            .query(&[("audience", &self.audience)])
            .bearer_auth(key)
            .timeout(std::time::Duration::from_secs(30));
        let answer = async {
            request
                .send()
                .await?
                .error_for_status()?
                .json::<Value>()
                .await
        };
        let answer = answer
            .await
            .map_err(reqwest::Error::without_url)
            .context("GitHub gave no token to sign in with")?;
        Ok(answer["value"]
            .as_str()
            .context("GitHub's answer holds no token")?
            .to_owned())
    }
}
