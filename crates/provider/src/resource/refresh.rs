//! Telling an apply which drift its plan showed.
//!
//! The tool plans each block again during the apply, and hands that plan nothing of the first one but
//! the refreshed state. So the refresh asks for the drift, and keeps it in the state's private part.

use std::collections::HashMap;
use std::sync::Mutex;

use ensured_client::wire::{Answer, EnsureBody};
use ensured_core::records::repairs::{MISSING, NONE};
use serde_json::json;

use super::Call;
use crate::value::Object;

const MARK: &str = "repairs ";

/// The refreshes' answers by their requests, so that the plan of an unchanged block need not ask again.
#[derive(Default)]
pub struct Refreshes(Mutex<HashMap<String, Answer>>);

fn key(body: &EnsureBody) -> String {
    let mut request = json!(body);
    request["wait"].take();
    request.as_object_mut().and_then(|it| it.remove("repairs"));
    request.to_string()
}

impl Refreshes {
    pub fn take(&self, body: &EnsureBody) -> Option<Answer> {
        let mut answers = self.0.lock().expect("nothing panics while it is held");
        answers.remove(&key(body))
    }
}

pub fn is_of_a_refresh(private: &[u8]) -> bool {
    private.starts_with(MARK.as_bytes())
}

/// A block that no refresh has seen may make its resource again, and repairs nothing else.
pub fn repairs_in(private: &[u8]) -> String {
    let text = String::from_utf8_lossy(private);
    text.strip_prefix(MARK).unwrap_or(MISSING).to_owned()
}

impl Call<'_> {
    /// Gives the private part. A failure is left for the plan to tell, as a destroy must not stop for it.
    pub async fn refresh(&self, state: Option<Object<'_>>) -> Vec<u8> {
        let held = state.filter(|state| self.of.kind.is_some() && !state.is_null("id"));
        let Some((state, registry)) = held.zip(self.registry) else {
            return Vec::new();
        };
        let Ok(mut body) = self.of.request(&state, registry) else {
            return Vec::new();
        };
        body.wait = None;
        let body = &body;
        let asking = registry.call(|client| async move { client.plan(body).await });
        let Ok(answer) = asking.await else {
            return Vec::new();
        };
        let private = format!("{MARK}{}", answer.repairs.as_deref().unwrap_or(NONE));
        let mut answers = self
            .refreshes
            .0
            .lock()
            .expect("nothing panics while it is held");
        answers.insert(key(body), answer);
        private.into()
    }
}
