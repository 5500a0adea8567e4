//! What the kinds' samples need beside them, made by hand.

use ensured_core::kinds::samples::Sample;

use super::Proxy;

impl Proxy {
    /// Makes what the sample lacks.
    pub async fn furnish(&self, mut sample: Sample) -> Sample {
        while let Some(word) = sample.lacks() {
            let value = self.make_beside(&word).await;
            sample.give(&word, &value);
        }
        sample
    }

    async fn make_beside(&self, word: &str) -> String {
        match word {
            "account" | "run" => self.account.clone(),
            "partition" => "aws".into(),
            "region" => "us-east-1".into(),
            "zone" => self.make_zone("example.com").await,
            "domain" => "example.com".into(),
            other => panic!("nothing stands for <{other}>"),
        }
    }
}
