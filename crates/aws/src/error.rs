//! AWS's failures, sorted by what to do about them.

use std::error::Error as _;

use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_iam::config::http::HttpResponse;
use aws_sdk_iam::error::{BuildError, ConnectorError, ProvideErrorMetadata, SdkError};
use aws_sdk_sts::operation::assume_role::AssumeRoleError;
use aws_sdk_sts::operation::assume_role_with_web_identity::AssumeRoleWithWebIdentityError;

use ensured_core::base::error::{Code, Error};
use ensured_core::rules::writes::{FieldWrite, NameCheck};

pub type Outcome<T> = Result<T, CloudError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// AWS failed or did not answer.
    Outage,
    /// AWS asks for a pause.
    Busy,
    /// AWS is at work. The error's `message` says on what, and its `code` is the driver's token.
    InProgress,
    Missing,
    Exists,
    Refused,
    NoCredentials,
    /// Another replica may be writing by now.
    ClaimLost,
}

#[derive(Clone, Debug)]
pub struct CloudError {
    pub fault: Fault,
    /// As a policy would name it: `iam:CreateRole`.
    pub action: &'static str,
    pub code: String,
    pub message: String,
}

impl CloudError {
    pub fn new(fault: Fault, action: &'static str, code: &str, message: impl Into<String>) -> Self {
        Self {
            fault,
            action,
            code: code.to_owned(),
            message: message.into(),
        }
    }

    pub fn of<E>(action: &'static str, error: &SdkError<E, HttpResponse>) -> Self
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let status = error
            .raw_response()
            .map(|response| response.status().as_u16());
        let body = error
            .raw_response()
            .and_then(|response| str::from_utf8(response.body().bytes()?).ok())
            .unwrap_or_default();
        // Route 53 refuses a batch in a form of its own, in which the SDK finds no code.
        let of_batch = Some("InvalidChangeBatch").filter(|code| body.contains(&format!("<{code}")));
        let message = error
            .message()
            .into_iter()
            .chain(particulars(body, of_batch.is_some()));
        match (error.code().or(of_batch), status) {
            (Some(code), Some(status)) => {
                Self::answered(action, status, code, message.collect::<Vec<_>>().join(" "))
            }
            (None, Some(status @ 400..)) => {
                Self::answered(action, status, &format!("HTTP {status}"), "no reason given")
            }
            _ => Self::unanswered(action, error.source()),
        }
    }

    pub(crate) fn answered(
        action: &'static str,
        status: u16,
        code: &str,
        message: impl Into<String>,
    ) -> Self {
        Self::new(sort(code, status), action, code, message)
    }

    pub(crate) fn unanswered(
        action: &'static str,
        first: Option<&(dyn std::error::Error + 'static)>,
    ) -> Self {
        let causes = || std::iter::successors(first, |&cause| cause.source());
        if let Some(assuming) = causes()
            .find_map(|cause| cause.downcast_ref::<SdkError<AssumeRoleError, HttpResponse>>())
        {
            return Self::of("sts:AssumeRole", assuming);
        }
        if let Some(assuming) = causes().find_map(|cause| {
            cause.downcast_ref::<SdkError<AssumeRoleWithWebIdentityError, HttpResponse>>()
        }) {
            return Self::of("sts:AssumeRoleWithWebIdentity", assuming);
        }
        // A container's credential endpoint, SSO or `aws login` can be slow or down too.
        let is_unanswered = |cause: &(dyn std::error::Error + 'static)| {
            matches!(
                cause.downcast_ref(),
                Some(CredentialsError::ProviderTimedOut(_))
            ) || cause
                .downcast_ref::<ConnectorError>()
                .is_some_and(|error| error.is_io() || error.is_timeout())
        };
        let is_credentials =
            causes().any(|cause| cause.is::<CredentialsError>()) && !causes().any(is_unanswered);
        let message = causes()
            .last()
            .map_or_else(|| "no answer".to_owned(), ToString::to_string);
        Self::new(
            if is_credentials {
                Fault::NoCredentials
            } else {
                Fault::Outage
            },
            action,
            "NoAnswer",
            message,
        )
    }

    /// The rules refuse a change to such a field, so this is for a bug in them.
    pub fn immutable(write: &FieldWrite) -> Self {
        let message = format!("`{}` cannot be changed", write.name());
        Self::new(Fault::Refused, "the request", "InvalidInput", message)
    }

    pub fn says(&self, code: &str, words: &str) -> bool {
        self.code == code && self.message.contains(words)
    }

    /// AWS says this of a principal that was made a moment ago, and of one that does not exist.
    pub fn is_unknown_principal(&self) -> bool {
        let words = [
            ("MalformedPolicyDocument", "Invalid principal in policy"),
            ("MalformedPolicy", "Invalid principal in policy"),
            ("MalformedPolicyDocumentException", "invalid principal"),
            ("InvalidParameter", "PrincipalNotFound"),
            ("InvalidParameterException", "Principal not found"),
        ];
        self.is_vague() || words.iter().any(|(code, words)| self.says(code, words))
    }

    /// SQS says no more than this of any policy that it refuses, and ECR did so too.
    pub fn is_vague(&self) -> bool {
        self.says("InvalidParameterException", "Invalid repository policy")
            || self.says("InvalidAttributeValue", "parameter Policy")
    }

    /// A key that is new, or whose policy has only just let the service in, is refused like one that never did.
    pub fn is_unusable_key(&self) -> bool {
        self.code == "KmsException" || self.message.to_lowercase().contains("specified kms key")
    }

    /// The bucket's own block on public access has refused a policy.
    pub fn is_blocked_as_public(&self) -> bool {
        self.says("AccessDenied", "BlockPublicPolicy")
    }

    /// AWS mostly says what sort of policy has denied a call.
    fn cure_for_denial(&self) -> String {
        let (action, words) = (self.action, self.message.to_lowercase());
        let says = |phrase| words.contains(phrase);
        match () {
            _ if self.is_blocked_as_public() => "S3 takes this policy for public. Narrow it, or lift `block_public_access`; the account may have a block too.".into(),
            _ if self.is_unusable_key() => "Check the key, and that its policy lets this AWS service use it.".into(),
            _ if says("control policy") => format!("A policy of the organization forbids {action}. Ask whoever manages that."),
            _ if says("resource-based policy") => format!("The resource's own policy does not allow {action} to the service. Mend that policy in AWS."),
            _ if says("endpoint policy") => format!("The policy of a VPC endpoint forbids {action}. Mend that policy."),
            _ if says("permissions boundary") => format!("The boundary of the service's own AWS identity forbids {action}; `ensured iam-policy` prints what it needs."),
            _ if says("identity-based policy") => format!("The service's own AWS identity lacks {action}; `ensured iam-policy` prints what it needs."),
            _ => format!(
                "Either the service's own AWS identity lacks {action}, and `ensured iam-policy` prints what it needs, \
                 or a policy of the organization or of the resource denies it."
            ),
        }
    }

    /// Whether a policy may be refused only because its object, or a principal that is waited for, is new.
    pub fn may_be_new(&self, name_check: NameCheck) -> bool {
        self.is_missing() || (name_check == NameCheck::Wait && self.is_unknown_principal())
    }

    /// AWS says this of a new queue, topic or function that S3 is to send events to.
    pub fn is_unknown_destination(&self) -> bool {
        self.says(
            "InvalidArgument",
            "Unable to validate the following destination",
        )
    }

    /// Whether the same call could succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(
            self.fault,
            Fault::Outage | Fault::Busy | Fault::InProgress | Fault::ClaimLost
        )
    }

    pub fn is_missing(&self) -> bool {
        self.fault == Fault::Missing
    }
}

/// S3 names a refused principal or destination in elements that the SDK does not read.
fn particulars(body: &str, with_messages: bool) -> Vec<&str> {
    let elements = body
        .split('<')
        .filter_map(|element| element.split_once('>'));
    let is_particular = |name: &str| {
        (with_messages && name == "Message")
            || name == "Detail"
            || name.starts_with("ArgumentName")
            || name.starts_with("ArgumentValue")
    };
    elements
        .filter(|(name, _)| is_particular(name))
        .map(|(_, text)| text)
        .collect()
}

fn sort(code: &str, status: u16) -> Fault {
    match code {
        "Throttling"
        | "ThrottlingException"
        | "TooManyRequestsException"
        | "RequestLimitExceeded"
        | "ConcurrentModification"
        | "OperationAbortedException"
        | "OperationAborted"
        | "PriorRequestNotComplete"
        | "RequestThrottled"
        | "SlowDown"
        | "Throttled"
        | "ConcurrentAccess"
        | "QueueDeletedRecently"
        | "AWS.SimpleQueueService.QueueDeletedRecently"
        | "IDPCommunicationError"
        | "EntityTemporarilyUnmodifiable" => Fault::Busy,
        "NoSuchEntity"
        | "InvalidGroup.NotFound"
        | "InvalidPermission.NotFound"
        | "InvalidSecurityGroupRuleId.NotFound"
        | "ListenerNotFound"
        | "RuleNotFound"
        | "NoSuchBucket"
        | "NotFound"
        | "ResourceNotFound"
        | "QueueDoesNotExist"
        | "AWS.SimpleQueueService.NonExistentQueue" => Fault::Missing,
        "BucketAlreadyOwnedByYou"
        | "InvalidGroup.Duplicate"
        | "InvalidPermission.Duplicate"
        | "QueueNameExists" => Fault::Exists,
        _ if code.ends_with("NotFoundException") => Fault::Missing,
        _ if code.contains("AlreadyExists") => Fault::Exists,
        _ if status == 429 => Fault::Busy,
        _ if status >= 500 || status == 408 || code == "ServiceUnavailableException" => {
            Fault::Outage
        }
        _ => Fault::Refused,
    }
}

pub trait OrMissing<T> {
    fn or_missing(self) -> Outcome<Option<T>>;
}

impl<T> OrMissing<T> for Outcome<T> {
    fn or_missing(self) -> Outcome<Option<T>> {
        match self {
            Err(error) if error.is_missing() => Ok(None),
            other => other.map(Some),
        }
    }
}

impl From<BuildError> for CloudError {
    fn from(error: BuildError) -> Self {
        Self::new(
            Fault::Refused,
            "the request",
            "InvalidInput",
            error.to_string(),
        )
    }
}

impl From<CloudError> for Error {
    fn from(error: CloudError) -> Self {
        let is_for_a_name = error.is_unknown_principal() || error.is_unknown_destination();
        let denial = error.cure_for_denial();
        let CloudError {
            fault,
            action,
            code,
            message,
        } = error;
        let words = format!("{code}: {}", message.trim_end_matches('.'));
        let cure = match code.as_str() {
            "AccessDenied"
            | "AccessDeniedException"
            | "AuthorizationError"
            | "UnauthorizedOperation" => denial,
            "AuthFailure"
            | "InvalidClientTokenId"
            | "InvalidAccessKeyId"
            | "SignatureDoesNotMatch"
            | "ExpiredToken"
            | "UnrecognizedClientException" => {
                "AWS does not accept the service's credentials; give `ensured serve` valid ones."
                    .to_owned()
            }
            code if code
                .trim_end_matches("Exception")
                .ends_with("LimitExceeded") =>
            {
                "Ask AWS to raise the quota, or make room under it.".to_owned()
            }
            _ => "Correct the spec, or what it refers to, and try again.".to_owned(),
        };
        match fault {
            Fault::Outage | Fault::Busy => Code::Unavailable.because(format!("AWS did not complete {action} ({words}).")),
            Fault::InProgress => Error { token: Some(code.into()), ..Code::InProgress.because(message) },
            Fault::ClaimLost => Code::Unavailable.because("This replica lost its claim on the resource."),
            Fault::NoCredentials => Code::CloudRefused.because(format!(
                "The service has no usable AWS credentials ({message}). Start `ensured serve` with AWS_PROFILE, \
                 with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or under a role."
            )),
            Fault::Missing | Fault::Exists | Fault::Refused => Error { is_for_a_name, ..Code::CloudRefused
                .because(format!("AWS refused {action} ({words}). {cure}"))
                .with("aws_action", action)
                .with("aws_code", code) },
        }
    }
}
