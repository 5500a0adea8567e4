//! EC2's query protocol, for the few calls that are needed. Its SDK alone takes minutes and 8 GB to build.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use aws_config::SdkConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::service_config::ServiceConfigKey;
use ensured_core::model::region::partition_of;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::connection::{ANSWER_WITHIN, CONNECT_WITHIN};
use crate::{CloudError, Fault, Outcome, Session};

const FORM: (&str, &str) = (
    "content-type",
    "application/x-www-form-urlencoded; charset=utf-8",
);
/// As the SDKs do with credentials that have no end.
const KEEP_CREDENTIALS: Duration = Duration::from_secs(900);
const RENEW_BEFORE: Duration = Duration::from_secs(60);

pub type Parameters = Vec<(String, String)>;

/// A list in an answer.
#[derive(Deserialize)]
pub struct Items<T> {
    #[serde(default = "Vec::new")]
    pub item: Vec<T>,
}

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self { item: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Failure {
    errors: Errors,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Errors {
    error: Vec<Cause>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Cause {
    code: String,
    #[serde(default)]
    message: String,
}

#[derive(Clone)]
struct Client {
    url: String,
    region: String,
    http: Result<reqwest::Client, String>,
    provider: Option<SharedCredentialsProvider>,
    /// With the time at which to ask for new ones.
    credentials: Arc<Mutex<Option<(Credentials, SystemTime)>>>,
}

fn url(sdk: &SdkConfig, region: &str) -> String {
    let key = ServiceConfigKey::builder()
        .service_id("EC2")
        .env("AWS_ENDPOINT_URL")
        .profile("endpoint_url");
    let own = sdk.service_config().zip(key.build().ok());
    let set = own.and_then(|(config, key)| config.load_config(key));
    set.or(sdk.endpoint_url().map(str::to_owned))
        .unwrap_or_else(|| {
            let (domain, has_fips_host) = match partition_of(region) {
                Some("aws-cn") => ("amazonaws.com.cn", true),
                Some("aws-eusc") => ("amazonaws.eu", true),
                Some("aws-iso") => ("c2s.ic.gov", true),
                Some("aws-iso-b") => ("sc2s.sgov.gov", true),
                Some("aws-iso-e") => ("cloud.adc-e.uk", true),
                Some("aws-iso-f") => ("csp.hci.ic.gov", true),
                partition => ("amazonaws.com", partition != Some("aws-us-gov")),
            };
            let fips = if has_fips_host && sdk.use_fips() == Some(true) {
                "-fips"
            } else {
                ""
            };
            format!("https://ec2{fips}.{region}.{domain}/")
        })
}

impl Client {
    fn new(sdk: &SdkConfig) -> Self {
        let region = sdk.region().map(ToString::to_string).unwrap_or_default();
        let http = (reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()))
            .connect_timeout(CONNECT_WITHIN)
            .timeout(ANSWER_WITHIN);
        Self {
            url: url(sdk, &region),
            region,
            http: http.build().map_err(|error| error.to_string()),
            provider: sdk.credentials_provider(),
            credentials: Arc::default(),
        }
    }

    async fn credentials(&self, action: &'static str) -> Outcome<Credentials> {
        let (mut held, now) = (self.credentials.lock().await, SystemTime::now());
        if let Some((credentials, _)) = held.as_ref().filter(|(_, until)| now < *until) {
            return Ok(credentials.clone());
        }
        let none = || CloudError::new(Fault::NoCredentials, action, "NoAnswer", "none are set");
        let new = self
            .provider
            .as_ref()
            .ok_or_else(none)?
            .provide_credentials()
            .await;
        let new = new.map_err(|error| CloudError::unanswered(action, Some(&error)))?;
        let until = new
            .expiry()
            .map_or(now + KEEP_CREDENTIALS, |end| end - RENEW_BEFORE);
        Ok(held.insert((new, until)).0.clone())
    }

    async fn send<T: DeserializeOwned>(&self, action: &'static str, body: &str) -> Outcome<T> {
        let unsent = |error: &dyn std::fmt::Display| {
            CloudError::new(Fault::Refused, action, "NotSent", error.to_string())
        };
        let identity = self.credentials(action).await?.into();
        let signing = (SigningParams::builder()
            .identity(&identity)
            .region(&self.region)
            .name("ec2"))
        .time(SystemTime::now())
        .settings(SigningSettings::default());
        let signing = signing.build().map_err(|it| unsent(&it))?.into();
        let signable = SignableRequest::new(
            "POST",
            &self.url,
            [FORM].into_iter(),
            SignableBody::Bytes(body.as_bytes()),
        );
        let signed = signable
            .and_then(|it| sign(it, &signing))
            .map_err(|it| unsent(&it))?;
        let request = self
            .http
            .as_ref()
            .map_err(|it| unsent(it))?
            .post(&self.url)
            .body(body.to_owned());
        let headers = signed.output().headers().chain([FORM]);
        let request = headers.fold(request, |request, (name, value)| {
            request.header(name, value)
        });

        let unanswered = |error: reqwest::Error| CloudError::unanswered(action, Some(&error));
        let response = request.send().await.map_err(unanswered)?;
        let (status, text) = (
            response.status().as_u16(),
            response.text().await.map_err(unanswered)?,
        );
        if status == 200 {
            return quick_xml::de::from_str(&text)
                .map_err(|error| CloudError::unanswered(action, Some(&error)));
        }
        let cause = quick_xml::de::from_str::<Failure>(&text)
            .ok()
            .and_then(|mut it| it.errors.error.pop());
        Err(match cause {
            Some(Cause { code, message }) => CloudError::answered(action, status, &code, message),
            None => {
                CloudError::answered(action, status, &format!("HTTP {status}"), "no reason given")
            }
        })
    }
}

impl Session {
    /// `action` is like `ec2:CreateTags`. What `may_be_lag` picks is retried.
    pub(crate) async fn ec2<T: DeserializeOwned>(
        &self,
        action: &'static str,
        parameters: &Parameters,
        may_be_lag: fn(&CloudError) -> bool,
    ) -> Outcome<T> {
        let heading = [
            ("Action", action.trim_start_matches("ec2:")),
            ("Version", "2016-11-15"),
        ];
        let body = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(heading)
            .extend_pairs(parameters)
            .finish();
        let client = self.client(Client::new);
        self.call_through_lag(action, may_be_lag, || client.send(action, &body))
            .await
    }
}
