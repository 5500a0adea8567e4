//! What the kinds' samples need beside them, made by hand.

use ensured_core::kinds::samples::Sample;

use super::{Proxy, json, trust, xml};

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
            "gateway-role" | "second-gateway-role" => self.make_role_beside(word).await,
            "vpc" => self.make_vpc().await,
            other => panic!("nothing stands for <{other}>"),
        }
    }
}
