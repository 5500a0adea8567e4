//! What EKS has and moto lacks: states, updates that take time and come one at a time, and access entries.
//!
//! moto keeps the clusters and the groups. Source, unless another is named: the SDK's model of EKS.

use std::collections::BTreeMap;

use axum::http::Method;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::proxy::{Answer, Call};
use super::{JsonExt, Kubernetes, Proxy, Value, eventually, json};

/// Each action, with its method and its path. `_` is a name.
const ACTIONS: [(&str, &str); 24] = [
    ("ListClusters", "GET clusters"),
    ("CreateCluster", "POST clusters"),
    ("DescribeCluster", "GET clusters/_"),
    ("DeleteCluster", "DELETE clusters/_"),
    ("UpdateClusterConfig", "POST clusters/_/update-config"),
    ("UpdateClusterVersion", "POST clusters/_/updates"),
    ("DescribeUpdate", "GET clusters/_/updates/_"),
    ("ListFargateProfiles", "GET clusters/_/fargate-profiles"),
    ("ListNodegroups", "GET clusters/_/node-groups"),
    ("CreateNodegroup", "POST clusters/_/node-groups"),
    ("DescribeNodegroup", "GET clusters/_/node-groups/_"),
    ("DeleteNodegroup", "DELETE clusters/_/node-groups/_"),
    (
        "UpdateNodegroupConfig",
        "POST clusters/_/node-groups/_/update-config",
    ),
    (
        "UpdateNodegroupVersion",
        "POST clusters/_/node-groups/_/update-version",
    ),
    ("ListAccessEntries", "GET clusters/_/access-entries"),
    ("CreateAccessEntry", "POST clusters/_/access-entries"),
    ("DescribeAccessEntry", "GET clusters/_/access-entries/_"),
    ("UpdateAccessEntry", "POST clusters/_/access-entries/_"),
    ("DeleteAccessEntry", "DELETE clusters/_/access-entries/_"),
    (
        "ListAssociatedAccessPolicies",
        "GET clusters/_/access-entries/_/access-policies",
    ),
    (
        "AssociateAccessPolicy",
        "POST clusters/_/access-entries/_/access-policies",
    ),
    (
        "DisassociateAccessPolicy",
        "DELETE clusters/_/access-entries/_/access-policies/_",
    ),
    ("TagResource", "POST tags/_"),
    ("UntagResource", "DELETE tags/_"),
];

fn segments(uri: &str) -> Vec<String> {
    let all = uri.split('?').next().unwrap().split('/').skip(1);
    all.map(|it| percent_decode_str(it).decode_utf8().unwrap().into())
        .collect()
}

pub fn action(method: &Method, uri: &str) -> String {
    let all = segments(uri);
    let shape = all
        .iter()
        .enumerate()
        .map(|(place, it)| if place % 2 == 0 { it } else { "_" });
    let shape = format!("{method} {}", Vec::from_iter(shape).join("/"));
    ACTIONS
        .iter()
        .find(|it| it.1 == shape)
        .map_or(shape, |it| it.0.into())
}

struct Work {
    /// `CLUSTER` or `CLUSTER/GROUP`.
    target: String,
    verb: &'static str,
    id: String,
    /// Both take effect at its end.
    patch: Value,
    call: Option<Call>,
}

#[derive(Default)]
pub struct Eks {
    is_slow: bool,
    under_way: Vec<Work>,
    ended: BTreeMap<String, &'static str>,
    /// What is shown over moto's answer, by target.
    patches: BTreeMap<String, Value>,
    /// By cluster and principal.
    entries: BTreeMap<(String, String), Value>,
    api_server: Option<Value>,
    history: Vec<String>,
}

/// Objects are merged, and null takes a member out.
fn merge(into: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(members) if into.is_object() => members
            .iter()
            .for_each(|(name, it)| merge(&mut into[name], it)),
        _ => *into = patch.clone(),
    }
}

fn only(body: &Value, members: &[&str]) -> Value {
    members
        .iter()
        .filter_map(|it| Some((*it, body.get(it)?.clone())))
        .collect()
}

impl Eks {
    fn patch(&mut self, target: &str, patch: &Value) {
        merge(
            self.patches.entry(target.to_owned()).or_insert(json!({})),
            patch,
        );
    }

    fn begin(
        &mut self,
        target: &str,
        verb: &'static str,
        patch: Value,
        call: Option<Call>,
    ) -> Value {
        let id = uuid::Uuid::new_v4().to_string();
        // A cluster's status lags behind its update. Source: aws-controllers-k8s/community#1192.
        if verb != "UPDATING" || target.contains('/') {
            self.patch(target, &json!({"status": verb}));
        }
        self.history.push(format!("{target} {verb}"));
        self.under_way.push(Work {
            target: target.to_owned(),
            verb,
            id: id.clone(),
            patch,
            call,
        });
        json!({"update": {"id": id, "status": "InProgress"}})
    }

    fn access(&mut self, call: &Call, path: &[String], body: &Value) -> Answer {
        let principal = path.get(3).map_or_else(
            || body["principalArn"].as_str().unwrap_or_default(),
            String::as_str,
        );
        let key = (path[1].clone(), principal.to_owned());
        let answer = match (&*call.action, self.entries.get_mut(&key)) {
            ("ListAccessEntries", _) => {
                let own = self.entries.keys().filter(|it| it.0 == key.0);
                json!({"accessEntries": own.map(|it| &*it.1).collect::<Value>()})
            }
            ("CreateAccessEntry", Some(_)) => {
                return call.failure(409, "ResourceInUseException", "It is already in use");
            }
            ("CreateAccessEntry", None) => {
                // Source: EKS User Guide, "Create access entries".
                let (start, role) = (
                    principal.split(":role/").next().unwrap(),
                    principal.rsplit('/').next().unwrap(),
                );
                let usual = format!(
                    "{}:assumed-role/{role}/{{{{SessionName}}}}",
                    start.replace(":iam:", ":sts:")
                );
                let entry = json!({"clusterName": key.0, "type": "STANDARD", "username": usual, "policies": {}}).and(body.clone());
                json!({"accessEntry": self.entries.entry(key).or_insert(entry)})
            }
            (_, None) => {
                return call.failure(404, "ResourceNotFoundException", "No such access entry");
            }
            ("DeleteAccessEntry", _) => json!({"accessEntry": self.entries.remove(&key)}),
            (action, Some(entry)) => {
                match action {
                    "UpdateAccessEntry" => {
                        merge(entry, &only(body, &["kubernetesGroups", "username"]))
                    }
                    "AssociateAccessPolicy" => {
                        entry["policies"][body["policyArn"].text()] = body.clone()
                    }
                    "DisassociateAccessPolicy" => {
                        _ = entry["policies"].as_object_mut().unwrap().remove(&path[5])
                    }
                    _ => {}
                }
                let policies: Value = entry["policies"]
                    .as_object()
                    .unwrap()
                    .values()
                    .cloned()
                    .collect();
                json!({"accessEntry": entry, "associatedAccessPolicies": policies})
            }
        };
        (200, answer.to_string())
    }
}

impl Proxy {
    fn eks(&self) -> std::sync::MutexGuard<'_, Eks> {
        self.corrections.eks.lock().unwrap()
    }

    pub(super) async fn as_eks(&self, call: &Call) -> Answer {
        let answer = self.answer_as_eks(call).await;
        if !self.eks().is_slow {
            self.end_eks_work(true).await;
        }
        answer
    }

    async fn shown_by_eks(&self, target: &str) -> Option<Value> {
        let uri = format!("/clusters/{}", target.replace('/', "/node-groups/"));
        let call = Call::read(
            Method::GET,
            uri,
            Call::signature("hand", "eks"),
            String::new(),
        );
        let (200, body) = self.to_moto(&call).await else {
            return None;
        };
        let mut shown = body.parse::<Value>().unwrap()[if target.contains('/') {
            "nodegroup"
        } else {
            "cluster"
        }]
        .take();
        merge(
            &mut shown,
            self.eks().patches.get(target).unwrap_or(&json!({})),
        );
        Some(shown)
    }

    async fn answer_as_eks(&self, call: &Call) -> Answer {
        let (path, body) = (
            segments(&call.uri),
            call.body.parse::<Value>().unwrap_or(json!({})),
        );
        let (action, ok) = (call.action.as_str(), |answer: Value| {
            (200, answer.to_string())
        });
        // moto has no such calls, but can judge the right to them.
        if call.headers.contains_key("x-amz-security-token") {
            let probe = Call {
                method: Method::GET,
                uri: "/clusters".into(),
                body: String::new(),
                ..call.clone()
            };
            if let refusal @ (403, _) = self.to_moto(&probe).await {
                return refusal;
            }
        }
        if path[0] == "tags" {
            let Some((_, rest)) = path[1].split_once(":nodegroup/") else {
                return self.to_moto(call).await;
            };
            let (target, gone) = (
                rest.rsplit_once('/').unwrap().0,
                call.uri.split_once("tagKeys="),
            );
            let gone = gone.map(
                |(_, key)| json!({"tags": {percent_decode_str(key).decode_utf8().unwrap(): null}}),
            );
            self.eks().patch(target, &gone.unwrap_or(body));
            return ok(json!({}));
        }
        let cluster = path
            .get(1)
            .map_or(body["name"].as_str(), |it| Some(it))
            .unwrap_or_default();
        let group = path
            .get(3)
            .map(String::as_str)
            .or(body["nodegroupName"].as_str());
        let target = group
            .filter(|_| action.contains("Nodegroup"))
            .map_or(cluster.to_owned(), |it| format!("{cluster}/{it}"));
        let (shown, is_busy) = (self.shown_by_eks(&target).await, {
            // Source: aws/aws-cdk#33452.
            self.eks()
                .under_way
                .iter()
                .any(|it| it.target == target || it.target == cluster)
        });
        let named =
            |shown| json!({if target.contains('/') { "nodegroup" } else { "cluster" }: shown});
        let in_use = || {
            call.failure(
                409,
                "ResourceInUseException",
                "There is an update in progress",
            )
        };
        let invalid = |why| call.failure(400, "InvalidParameterException", why);
        match (action, shown) {
            ("CreateNodegroup", None) if is_busy => in_use(),
            ("CreateCluster" | "CreateNodegroup", None) => {
                let answer @ (200, _) = self.to_moto(call).await else {
                    return invalid("moto has refused it");
                };
                let mut patch = match action {
                    // moto makes up a key pair.
                    "CreateNodegroup" => json!({"remoteAccess": null, "diskSize": 20, "updateConfig": {"maxUnavailable": 1}})
                        .and(only(&body, &["diskSize", "updateConfig"])),
                    _ => json!({"accessConfig": {"authenticationMode": "CONFIG_MAP"}, "version": "1.33",
                        "resourcesVpcConfig": {"endpointPublicAccess": true, "endpointPrivateAccess": false,
                            "publicAccessCidrs": ["0.0.0.0/0"], "clusterSecurityGroupId": "sg-0c"},
                        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16"}}),
                };
                merge(
                    &mut patch,
                    &only(
                        &body,
                        &[
                            "accessConfig",
                            "version",
                            "resourcesVpcConfig",
                            "kubernetesNetworkConfig",
                        ],
                    ),
                );
                let mut eks = self.eks();
                eks.patches.insert(target.clone(), patch);
                let address = eks.api_server.clone().filter(|_| action == "CreateCluster");
                eks.begin(&target, "CREATING", address.unwrap_or(json!({})), None);
                answer
            }
            ("ListClusters", _)
            | (
                "CreateCluster" | "CreateNodegroup" | "ListNodegroups" | "ListFargateProfiles",
                Some(_),
            ) => self.to_moto(call).await,
            (_, None) => call.failure(404, "ResourceNotFoundException", "It cannot be found"),
            ("DescribeCluster" | "DescribeNodegroup", Some(mut shown)) => {
                if shown["status"] == "CREATING" {
                    merge(
                        &mut shown,
                        &json!({"endpoint": null, "certificateAuthority": null, "identity": null}),
                    );
                }
                ok(named(shown))
            }
            ("DescribeUpdate", _) => {
                let status = self
                    .eks()
                    .ended
                    .get(&path[3])
                    .copied()
                    .unwrap_or("InProgress");
                let errors = Vec::from_iter(
                    (status == "Failed").then(|| json!({"errorMessage": "PodEvictionFailure"})),
                );
                ok(json!({"update": {"id": path[3], "status": status, "errors": errors}}))
            }
            _ if action.contains("Access") => self.eks().access(call, &path, &body),
            _ if is_busy => in_use(),
            ("DeleteCluster", _) if !self.node_groups(cluster).await.is_empty() => {
                self.to_moto(call).await
            }
            ("DeleteCluster" | "DeleteNodegroup", Some(shown)) => {
                self.eks()
                    .begin(&target, "DELETING", json!({}), Some(call.clone()));
                ok(named(shown))
            }
            ("UpdateNodegroupConfig", Some(mut shown)) => {
                merge(&mut shown, &only(&body, &["scalingConfig"]));
                let [min, desired, max] = ["minSize", "desiredSize", "maxSize"]
                    .map(|it| shown["scalingConfig"][it].as_i64());
                match min <= desired && desired <= max {
                    true => ok(self.eks().begin(
                        &target,
                        "UPDATING",
                        only(&body, &["updateConfig"]),
                        Some(call.clone()),
                    )),
                    false => {
                        invalid("The desired size must lie between the minimum and the maximum")
                    }
                }
            }
            _ => {
                let patch = only(
                    &body,
                    &["version", "accessConfig", "logging", "resourcesVpcConfig"],
                );
                match patch.as_object().unwrap().len() {
                    1 => ok(self.eks().begin(&target, "UPDATING", patch, None)),
                    // Source: crossplane-contrib/provider-aws#642.
                    _ => invalid("Only one type of update can be allowed"),
                }
            }
        }
    }

    /// Ends all that is under way, well or not.
    pub async fn end_eks_work(&self, succeeds: bool) {
        let all = std::mem::take(&mut self.eks().under_way);
        for Work {
            target,
            verb,
            id,
            patch,
            call,
        } in all
        {
            if let Some(call) = call.filter(|_| succeeds) {
                assert_eq!(self.to_moto(&call).await.0, 200);
            }
            let status = match (succeeds, verb, target.contains('/')) {
                (true, "DELETING", _) => "GONE",
                (true, ..) | (_, "UPDATING", _) => "ACTIVE",
                (_, _, false) => "FAILED",
                (_, "CREATING", _) => "CREATE_FAILED",
                _ => "DELETE_FAILED",
            };
            let mut eks = self.eks();
            let issues = json!({"health": {"issues": [{"message": "Instances failed to join the kubernetes cluster"}]}});
            eks.patch(
                &target,
                &if succeeds { patch } else { issues }.and(json!({"status": status})),
            );
            eks.ended
                .insert(id, if succeeds { "Successful" } else { "Failed" });
            eks.history.push(format!("{target} {status}"));
            if status == "GONE" {
                eks.entries.retain(|key, _| key.0 != target);
            }
        }
    }

    /// From now on, EKS ends nothing until [`Proxy::end_eks_work`].
    pub fn slow_down_eks(&self) {
        self.eks().is_slow = true;
    }

    /// Waits until something is under way. Gives it like `main/web CREATING`.
    pub async fn eks_at_work(&self) -> String {
        let first = async || {
            self.eks()
                .under_way
                .first()
                .map(|it| format!("{} {}", it.target, it.verb))
        };
        eventually("EKS to be at work", first).await
    }

    /// Each status that something has had since the last take.
    pub fn take_eks_history(&self) -> Vec<String> {
        std::mem::take(&mut self.eks().history)
    }

    /// New clusters have this address.
    pub fn give_clusters(&self, server: &Kubernetes) {
        let authority = BASE64_STANDARD.encode(std::fs::read(&server.ca_file).unwrap());
        self.eks().api_server =
            Some(json!({"endpoint": server.url, "certificateAuthority": {"data": authority}}));
    }

    pub async fn eks_by_hand(&self, method: Method, uri: &str, body: Value) -> Value {
        let mut headers = Call::signature("hand", "eks");
        headers.insert("content-type", "application/json".parse().unwrap());
        let body = Some(body)
            .filter(|it| !it.is_null())
            .map(|it| it.to_string());
        let (status, answer) = Box::pin(self.as_eks(&Call::read(
            method,
            uri.into(),
            headers,
            body.unwrap_or_default(),
        )))
        .await;
        assert_eq!(status, 200, "{answer}");
        answer.parse().unwrap()
    }

    /// By name.
    pub async fn node_groups(&self, cluster: &str) -> BTreeMap<String, Value> {
        let uri = format!("/clusters/{cluster}/node-groups");
        let call = Call::read(
            Method::GET,
            uri,
            Call::signature("hand", "eks"),
            String::new(),
        );
        let (listed, mut all) = (
            self.to_moto(&call).await.1.parse::<Value>().unwrap(),
            BTreeMap::new(),
        );
        for name in listed["nodegroups"].list().iter().map(JsonExt::text) {
            all.extend(
                self.shown_by_eks(&format!("{cluster}/{name}"))
                    .await
                    .map(|it| (name.to_owned(), it)),
            );
        }
        all
    }
}
