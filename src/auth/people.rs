//! Signing people in at the company's issuer, by the authorization code flow with PKCE.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use ensured_core::base::error::{Code, Error, Result};
use ensured_core::base::words;
use ensured_core::records::profile::completed;
use moka::future::Cache;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreGenderClaim, CoreProviderMetadata,
};
use openidconnect::{
    AdditionalClaims, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RequestTokenError,
    Scope, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::passes::login_pass;
use super::{Auth, hash, refused};
use crate::config::issuer::SafeUrl;
use crate::config::sign_in::SignIn;
use crate::service::Purpose;

pub const ATTEMPT_LASTS: Duration = Duration::from_secs(600);
const CODE_LASTS: Duration = Duration::from_secs(300);
/// So that visitors who have not signed in cannot turn the service against the issuer.
const DISCOVERY_LASTS: Duration = Duration::from_secs(10);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Company {
    settings: SignIn,
    secret: Option<ClientSecret>,
    http: reqwest::Client,
    /// With the issuer's keys. A failure is kept too.
    discovered: Cache<(), Result<Arc<CoreProviderMetadata>>>,
}

/// What the browser keeps while it is at the issuer.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    state: String,
    nonce: String,
    verifier: String,
    return_url: String,
}

type Profile = UserInfoClaims<AnyClaims, CoreGenderClaim>;

#[derive(Debug, Serialize, Deserialize)]
struct AnyClaims(Map<String, Value>);

impl AdditionalClaims for AnyClaims {}

fn unreachable(cause: impl Into<anyhow::Error>) -> Error {
    tracing::warn!(
        error = format!("{:#}", cause.into()),
        "cannot use the issuer of `[sign_in]`"
    );
    Code::Unavailable.because(
        "The company's issuer cannot be used at the moment. The server's log has the cause.",
    )
}

impl Company {
    pub fn new(settings: &SignIn) -> anyhow::Result<Self> {
        let read =
            |path| std::fs::read_to_string(path).context("cannot read sign_in.client_secret_file");
        let secret = settings.client_secret_file.as_ref().map(read).transpose()?;
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .timeout(Duration::from_secs(10));
        Ok(Self {
            settings: settings.clone(),
            secret: secret.map(|it| ClientSecret::new(it.trim().to_owned())),
            http: http.build()?,
            discovered: Cache::builder().time_to_live(DISCOVERY_LASTS).build(),
        })
    }

    /// It goes wherever the issuer's own document says, but never in the clear.
    async fn send(http: reqwest::Client, request: HttpRequest) -> std::io::Result<HttpResponse> {
        SafeUrl::try_from(request.uri().to_string()).map_err(std::io::Error::other)?;
        let sending = async {
            let answer = http.execute(request.try_into()?).await?;
            let (status, headers) = (answer.status(), answer.headers().clone());
            let mut response = HttpResponse::new(answer.bytes().await?.into());
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            reqwest::Result::Ok(response)
        };
        sending.await.map_err(std::io::Error::other)
    }

    pub async fn discover(&self) -> anyhow::Result<CoreProviderMetadata> {
        let (url, http) = (
            IssuerUrl::new(self.settings.url.text.clone())?,
            self.http.clone(),
        );
        let send = move |request| Self::send(http.clone(), request);
        Ok(CoreProviderMetadata::discover_async(url, &send).await?)
    }

    async fn client(&self, return_url: &str) -> Result<Client> {
        let discovering = async { self.discover().await.map(Arc::new).map_err(unreachable) };
        let metadata = self.discovered.get_with((), discovering).await?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let id = ClientId::new(self.settings.client_id.clone());
        let return_url = RedirectUrl::new(return_url.to_owned())
            .map_err(|_| Error::invalid("Host", "must name this service."))?;
        Ok(
            Client::from_provider_metadata((*metadata).clone(), id, self.secret.clone())
                .set_auth_type(if takes_basic {
                    AuthType::BasicAuth
                } else {
                    AuthType::RequestBody
                })
                .set_redirect_uri(return_url),
        )
    }

    /// Those of the ID token that `code` buys, once that is verified, and of the person's profile if more are needed.
    async fn claims(&self, attempt: &Attempt, code: String) -> Result<Value> {
        let (client, http) = (self.client(&attempt.return_url).await?, self.http.clone());
        let send = move |request| Self::send(http.clone(), request);
        let exchange = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(unreachable)?;
        let answer = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier.clone()))
            .request_async(&send)
            .await;
        let answer = answer.map_err(|error| match error {
            RequestTokenError::ServerResponse(it) => refused(format!(
                "The issuer refuses this sign-in: {}. Sign in again.",
                words::shorten(&it.to_string(), 200)
            )),
            // Its body may hold a token, so it stays out of the log.
            RequestTokenError::Parse(why, _) => unreachable(why),
            other => unreachable(other),
        })?;
        let token = answer
            .id_token()
            .ok_or_else(|| refused("The issuer gave no ID token."))?;
        let verified = token.claims(
            &client.id_token_verifier(),
            &Nonce::new(attempt.nonce.clone()),
        );
        let verified = verified.map_err(|why| {
            refused(format!(
                "The issuer's ID token does not hold: {why}. Sign in again."
            ))
        })?;
        // Rules may name any claim, and the verified form has only the standard ones.
        let claims = jsonwebtoken::dangerous::insecure_decode_claims(token.to_string())
            .map_err(unreachable)?;
        let subject = Some(verified.subject().clone());
        let asking = client
            .user_info(answer.access_token().clone(), subject)
            .ok();
        let Some(asking) = asking.filter(|_| !self.settings.is_answered_by(&claims)) else {
            return Ok(claims);
        };
        // Without it, a later rule might match in place of a stricter one.
        let profile: Profile = asking.request_async(&send).await.map_err(unreachable)?;
        Ok(completed(&claims, &json!(profile)))
    }
}

impl Auth {
    fn company(&self) -> Result<&Company> {
        let why =
            "This registry has no `[sign_in]` in its configuration file. Ask an admin for a token.";
        self.company
            .as_ref()
            .ok_or_else(|| Code::NotFound.because(why))
    }

    /// Where to send the browser, and what it must bring back to `return_url`.
    pub async fn begin_sign_in(&self, return_url: String) -> Result<(String, Attempt)> {
        let company = self.company()?;
        let (client, (challenge, verifier)) = (
            company.client(&return_url).await?,
            PkceCodeChallenge::new_random_sha256(),
        );
        let more = company
            .settings
            .scopes
            .iter()
            .flat_map(|it| it.split_whitespace());
        let scopes = more
            .filter(|it| !["openid", "email"].contains(it))
            .chain(["email"]);
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(scopes.map(|it| Scope::new(it.to_owned())))
            .set_pkce_challenge(challenge)
            .url();
        let attempt = Attempt {
            state: state.into_secret(),
            nonce: nonce.secret().clone(),
            verifier: verifier.into_secret(),
            return_url,
        };
        Ok((url.into(), attempt))
    }

    /// Gives the person's token. `answer` is the issuer's code, or its error.
    pub async fn finish_sign_in(
        &self,
        attempt: &Attempt,
        state: &str,
        answer: Result<String, String>,
    ) -> Result<String> {
        let company = self.company()?;
        if hash(state) != hash(&attempt.state) {
            return Err(refused(
                "This answer has the `state` of another sign-in than this browser's latest. Sign in again.",
            ));
        }
        let code = answer.map_err(|why| {
            refused(format!(
                "The issuer did not sign you in: {}.",
                words::shorten(&why, 200)
            ))
        })?;
        let claims = company.claims(attempt, code).await?;
        // Not every issuer takes a code only once.
        let finished = hash(&format!("state {}", attempt.nonce));
        if !self
            .service
            .add_pass(&finished, Purpose::State, &[], super::SESSION_LASTS * 2)
            .await?
        {
            return Err(refused(
                "This sign-in has been used already. Sign in again.",
            ));
        }
        let person = company
            .settings
            .person(claims)
            .map_err(|why| Code::Forbidden.because(why))?;
        Ok(self
            .issue(person.name, person.grant, Some(person.lifetime), None)
            .await?
            .token)
    }

    /// What to paste into the `ensured login` that has sent `challenge`, which then gets `token`.
    pub async fn login_code(&self, token: &str, challenge: &str) -> Result<String> {
        let code = hex::encode(rand::random::<[u8; 12]>());
        let pass = hash(&login_pass(&code, challenge));
        self.service
            .add_pass(&pass, Purpose::Login, &hash(token), CODE_LASTS)
            .await?;
        Ok(code)
    }
}
