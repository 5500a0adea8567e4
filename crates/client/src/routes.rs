//! One method for each route. A list gives the items of all of its pages.

use ensured_core::report::order::Order;
use reqwest::{Method, Response};
use uuid::Uuid;

use crate::wire::*;
use crate::{Client, Result};

const ALL: usize = usize::MAX;

impl Client {
    pub async fn plan(&self, body: &EnsureBody) -> Result<Answer> {
        self.call(Method::POST, "/v1/plan", body).await
    }

    pub async fn ensure(&self, body: &EnsureBody) -> Result<Answer> {
        self.call(Method::POST, "/v1/ensure", body).await
    }

    pub async fn release(&self, body: &ReleaseBody) -> Result<Released> {
        self.call(Method::POST, "/v1/release", body).await
    }

    pub async fn run(&self, body: &RunBody) -> Result<Run> {
        self.call(Method::POST, "/v1/runs", body).await
    }

    pub async fn sync(&self, body: &SyncBody) -> Result<Synced> {
        self.call(Method::POST, "/v1/sync", body).await
    }

    pub async fn repair(&self, body: &RepairBody) -> Result<Repaired> {
        self.call(Method::POST, "/v1/repair", body).await
    }

    pub async fn prune(&self, body: &PruneBody) -> Result<Pruned> {
        self.call(Method::POST, "/v1/prune", body).await
    }

    pub async fn approvals(&self, query: &ApprovalQuery) -> Result<Vec<ApprovalItem>> {
        self.list("/v1/approvals", query, ALL).await
    }

    pub async fn decide_approval(&self, id: Uuid, body: &ApprovalBody) -> Result<ApprovalItem> {
        self.call(Method::POST, &format!("/v1/approvals/{id}"), body)
            .await
    }

    pub async fn revoke(&self, body: &RevokeBody) -> Result<Revoked> {
        self.call(Method::POST, "/v1/revoke", body).await
    }

    pub async fn freeze(&self, body: &FreezeBody) -> Result<Frozen> {
        self.call(Method::POST, "/v1/freeze", body).await
    }

    pub async fn thaw(&self, body: &ThawBody) -> Result<Frozen> {
        self.call(Method::POST, "/v1/thaw", body).await
    }

    pub async fn rename(&self, body: &RenameBody) -> Result<Renamed> {
        self.call(Method::POST, "/v1/consumers/rename", body).await
    }

    pub async fn retire(&self, body: &RetireBody) -> Result<Synced> {
        self.call(Method::POST, "/v1/consumers/retire", body).await
    }

    pub async fn lookup(&self, query: &LookupQuery) -> Result<Found> {
        self.call(Method::GET, "/v1/lookup", query).await
    }

    pub async fn arn(&self, query: &ArnQuery) -> Result<ArnAnswer> {
        self.call(Method::GET, "/v1/arn", query).await
    }

    pub async fn resource(&self, id: Uuid, query: &DetailQuery) -> Result<Detailed> {
        self.call(Method::GET, &format!("/v1/resources/{id}"), query)
            .await
    }

    pub async fn access(&self, id: Uuid, query: &AccessQuery) -> Result<Access> {
        self.call(Method::GET, &format!("/v1/resources/{id}/access"), query)
            .await
    }

    pub async fn delete(&self, id: Uuid, query: &DeleteQuery) -> Result<Deleted> {
        self.call(Method::DELETE, &format!("/v1/resources/{id}"), query)
            .await
    }

    pub async fn resources(&self, query: &ResourceQuery) -> Result<Vec<ResourceItem>> {
        self.list("/v1/resources", query, ALL).await
    }

    pub async fn dependencies(&self, query: &DependencyQuery) -> Result<Vec<DependencyItem>> {
        self.list("/v1/dependencies", query, ALL).await
    }

    pub async fn events(&self, query: &EventQuery, most: usize) -> Result<Vec<EventItem>> {
        self.list("/v1/events", query, most).await
    }

    pub async fn findings(&self, query: &FindingQuery) -> Result<Vec<FindingItem>> {
        self.list("/v1/findings", query, ALL).await
    }

    pub async fn accounts(&self) -> Result<Vec<AccountItem>> {
        self.list("/v1/accounts", (), ALL).await
    }

    pub async fn graph(&self, query: &GraphQuery) -> Result<Response> {
        self.send(Method::GET, "/v1/graph", query).await
    }

    pub async fn order(&self, query: &OrderQuery) -> Result<Order> {
        self.call(Method::GET, "/v1/order", query).await
    }

    pub async fn create_token(&self, body: &TokenBody) -> Result<IssuedToken> {
        self.call(Method::POST, "/v1/tokens", body).await
    }

    pub async fn tokens(&self) -> Result<Vec<TokenItem>> {
        self.list("/v1/tokens", (), ALL).await
    }

    pub async fn revoke_token(&self, id: Uuid) -> Result<TokenItem> {
        self.call(Method::DELETE, &format!("/v1/tokens/{id}"), ())
            .await
    }

    pub async fn exchange_token(&self) -> Result<IssuedToken> {
        self.call(Method::POST, "/v1/tokens/exchange", ()).await
    }

    pub async fn log_in(&self) -> Result<IssuedToken> {
        self.call(Method::POST, "/v1/tokens/login", ()).await
    }

    pub async fn sign_in_link(&self) -> Result<SignInLink> {
        self.call(Method::POST, "/v1/sign-in-links", ()).await
    }

    pub async fn reconcile(&self) -> Result<Reconciled> {
        self.call(Method::POST, "/v1/reconcile", ()).await
    }

    pub async fn recover(&self, body: &RecoverBody) -> Result<Recovered> {
        self.call(Method::POST, "/v1/recover", body).await
    }

    pub async fn deletions(&self) -> Result<Deletions> {
        self.call(Method::GET, "/v1/deletions", ()).await
    }

    pub async fn set_deletions(&self, body: &Deletions) -> Result<Deletions> {
        self.call(Method::POST, "/v1/deletions", body).await
    }
}
