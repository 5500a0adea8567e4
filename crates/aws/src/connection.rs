//! One account's credentials, clients and paces.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::pace::Pace;
use crate::{CloudError, Outcome, Rates};
use aws_config::retry::RetryConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::{Region, SdkConfig};
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_iam::config::IdentityCache;
use ensured_core::model::region::partition_of;

/// IAM is global, but a request must be signed for some region.
const SIGNING_REGION: &str = "us-east-1";

pub(crate) const CONNECT_WITHIN: Duration = Duration::from_secs(3);
pub(crate) const ANSWER_WITHIN: Duration = Duration::from_secs(10);

type Clients = HashMap<(TypeId, Option<String>), Box<dyn Any + Send>>;

/// By service and region, as AWS counts.
type Paces = HashMap<(&'static str, Option<String>), Arc<Pace>>;

/// How to reach one account.
pub struct Access {
    pub role_arn: Option<String>,
    pub external_id: Option<String>,
    pub region: Option<String>,
    pub calls_per_second: Rates,
    pub retry_for: Duration,
}

pub struct Connection {
    pub account: String,
    /// For requests that name no region.
    pub default_region: Option<String>,
    /// How long to keep asking while AWS throttles or has not caught up with its own writes.
    pub retry_for: Duration,
    rates: Rates,
    paces: Mutex<Paces>,
    /// As STS last gave it.
    pub(super) caller_arn: Mutex<Option<String>>,
    sdk: SdkConfig,
    clients: Mutex<Clients>,
}

impl Connection {
    /// The service's own credentials and region, from the standard AWS variables and files.
    pub async fn base() -> SdkConfig {
        let timeouts = TimeoutConfig::builder()
            .connect_timeout(CONNECT_WITHIN)
            .operation_attempt_timeout(ANSWER_WITHIN);
        // Sessions retry, so that each attempt is paced, counted and checked against the claim.
        aws_config::from_env()
            .retry_config(RetryConfig::disabled())
            .timeout_config(timeouts.build())
            .load()
            .await
    }

    pub async fn new(base: &SdkConfig, account: &str, config: &Access) -> Self {
        let default_region = config
            .region
            .clone()
            .or_else(|| base.region().map(ToString::to_string));
        // Not the account's own, which may be one that the caller's account has not opted in to.
        let apart = default_region
            .as_deref()
            .filter(|region| partition_of(region).is_some_and(|partition| partition != "aws"));
        let region = base
            .region()
            .cloned()
            .unwrap_or_else(|| Region::new(apart.unwrap_or(SIGNING_REGION).to_owned()));
        let mut sdk = base.to_builder().region(region).build();
        if let Some(role_arn) = &config.role_arn {
            let mut provider = AssumeRoleProvider::builder(role_arn)
                .session_name("ensured")
                .configure(&sdk);
            if let Some(external_id) = &config.external_id {
                provider = provider.external_id(external_id);
            }
            let provider = SharedCredentialsProvider::new(provider.build().await);
            // The cache renews credentials before they expire. One for each account keeps them apart.
            sdk = sdk
                .into_builder()
                .credentials_provider(provider)
                .identity_cache(IdentityCache::lazy().build())
                .build();
        }
        Self {
            account: account.to_owned(),
            default_region,
            retry_for: config.retry_for,
            rates: config.calls_per_second.clone(),
            paces: Mutex::default(),
            sdk,
            caller_arn: Mutex::default(),
            clients: Mutex::default(),
        }
    }

    pub(super) fn pace(&self, service: &'static str, region: Option<&str>) -> Arc<Pace> {
        let mut paces = self.paces.lock().expect("no holder panics");
        let pace = paces.entry((service, region.map(str::to_owned)));
        pace.or_insert_with(|| self.rates.pace(service).into())
            .clone()
    }

    /// How long a global service's `calls` take at its pace.
    pub fn time_of(&self, (service, calls): (&'static str, u32)) -> Duration {
        self.pace(service, None).time_of(calls)
    }

    pub(super) fn client<C: Clone + Send + 'static>(
        &self,
        region: Option<&str>,
        new: fn(&SdkConfig) -> C,
    ) -> C {
        let mut clients = self
            .clients
            .lock()
            .expect("building a client does not panic");
        let client = clients
            .entry((TypeId::of::<C>(), region.map(str::to_owned)))
            .or_insert_with(|| match region {
                Some(region) => Box::new(new(&self
                    .sdk
                    .to_builder()
                    .region(Region::new(region.to_owned()))
                    .build())),
                None => Box::new(new(&self.sdk)),
            });
        client
            .downcast_ref::<C>()
            .expect("clients are filed by type")
            .clone()
    }
}

/// A token that proves the caller's own AWS identity to `audience`.
pub async fn identity_token(audience: &str) -> Outcome<String> {
    let base = Connection::base().await;
    // Only STS's regional endpoints have the call.
    let region = base
        .region()
        .cloned()
        .unwrap_or(Region::new(SIGNING_REGION));
    let sdk = base
        .into_builder()
        .region(region)
        .retry_config(RetryConfig::standard())
        .build();
    let request = aws_sdk_sts::Client::new(&sdk)
        .get_web_identity_token()
        .audience(audience)
        .signing_algorithm("RS256")
        .duration_seconds(300);
    let answer = request
        .send()
        .await
        .map_err(|error| CloudError::of("sts:GetWebIdentityToken", &error))?;
    Ok(answer.web_identity_token.unwrap_or_default())
}
