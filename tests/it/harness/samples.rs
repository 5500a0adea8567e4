//! What the kinds' samples need beside them, made by hand.

use ensured_core::kinds::samples::Sample;

use super::{Proxy, Value, json, trust, xml};

impl Proxy {
    /// Makes what the sample lacks.
    pub async fn furnish(&self, mut sample: Sample) -> Sample {
        while let Some(word) = sample.lacks() {
            let value = self.make_beside(&word).await;
            sample.give(&word, &value);
        }
        sample
    }

    pub async fn make_vpc(&self) -> String {
        let made = self.by_hand("ec2", "CreateVpc", json!({"CidrBlock": "10.0.0.0/16"}));
        xml(&made.await, "vpcId")[0].to_owned()
    }

    /// In two zones of a new VPC.
    pub async fn make_subnets(&self) -> [String; 2] {
        let vpc = self.make_vpc().await;
        let make = async |range, zone| {
            let asked = json!({"VpcId": vpc, "CidrBlock": range, "AvailabilityZone": zone});
            xml(
                &self.by_hand("ec2", "CreateSubnet", asked).await,
                "subnetId",
            )[0]
            .to_owned()
        };
        [
            make("10.0.1.0/24", "us-east-1a").await,
            make("10.0.2.0/24", "us-east-1b").await,
        ]
    }

    pub async fn elb(&self, action: &str, parameters: Value) -> String {
        self.by_hand("elasticloadbalancing", action, parameters)
            .await
    }

    pub async fn make_listener(&self) -> String {
        let [one, two] = self.make_subnets().await;
        let asked = json!({"Name": one, "Subnets.member.1": one, "Subnets.member.2": two});
        let balancer = self.elb("CreateLoadBalancer", asked).await;
        let asked = json!({"LoadBalancerArn": xml(&balancer, "LoadBalancerArn")[0], "Protocol": "HTTP", "Port": 80,
            "DefaultActions.member.1.Type": "fixed-response", "DefaultActions.member.1.FixedResponseConfig.StatusCode": 404,
            "DefaultActions.member.1.FixedResponseConfig.ContentType": "text/plain"});
        xml(&self.elb("CreateListener", asked).await, "ListenerArn")[0].to_owned()
    }

    pub async fn make_target_group(&self, name: &str) -> String {
        let made = self
            .elb(
                "CreateTargetGroup",
                json!({"Name": name, "TargetType": "lambda"}),
            )
            .await;
        xml(&made, "TargetGroupArn")[0].to_owned()
    }

    /// Under the path that the strictest test's guardrails ask for, with their boundary if it is there.
    async fn make_role_beside(&self, name: &str) -> String {
        let boundary = format!("arn:aws:iam::{}:policy/ensured-boundary", self.account);
        let mut role =
            json!({"RoleName": name, "Path": "/shared/", "AssumeRolePolicyDocument": trust()});
        let asked = json!({"PolicyArn": boundary});
        if self.try_by_hand("iam", "GetPolicy", asked).await.0 == 200 {
            role["PermissionsBoundary"] = boundary.into();
        }
        xml(&self.iam("CreateRole", role).await, "Arn")[0].to_owned()
    }

    pub async fn make_beside(&self, word: &str) -> String {
        match word {
            "account" | "run" => self.account.clone(),
            "partition" => "aws".into(),
            "region" => "us-east-1".into(),
            "zone" => self.make_zone("example.com").await,
            "domain" => "example.com".into(),
            "gateway-role" | "second-gateway-role" | "cluster-role" | "node-role" => {
                self.make_role_beside(word).await
            }
            "vpc" => self.make_vpc().await,
            "listener" => self.make_listener().await,
            "target-group" => self.make_target_group("sample").await,
            // moto does not look at a cluster's.
            "subnet" => "subnet-0a".into(),
            "second-subnet" => "subnet-0b".into(),
            other => panic!("nothing stands for <{other}>"),
        }
    }
}
