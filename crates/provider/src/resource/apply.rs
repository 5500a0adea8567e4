//! Applying one block. It joins before it lets go, and the state keeps every holder that may be on record.

use ensured_client::wire::EnsureBody;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Call, output, refresh};
use crate::diagnostics::{self, Outcome};
use crate::provider::configured;
use crate::registry::refusal;
use crate::schema::Role;
use crate::value::Object;

impl<'a> Call<'a> {
    /// Leaves in `state` what the tool must remember, whether or not it fails.
    pub async fn apply(
        &mut self,
        state: &mut Option<Object<'a>>,
        planned: Option<Object<'a>>,
        private: &[u8],
    ) -> Outcome<()> {
        match (state.clone(), planned) {
            (prior, Some(planned)) => self.ensure(state, prior, planned, private).await,
            (prior, None) => {
                if let Some((prior, holder)) = prior
                    .as_ref()
                    .and_then(|prior| Some((prior, prior.text("id")?)))
                {
                    let is_replaced = self
                        .of
                        .key(prior)
                        .is_some_and(|key| private == key.as_bytes());
                    self.release(prior, holder, is_replaced).await?;
                }
                *state = None;
                Ok(())
            }
        }
    }

    async fn ensure(
        &mut self,
        state: &mut Option<Object<'a>>,
        prior: Option<Object<'a>>,
        mut planned: Object<'a>,
        private: &[u8],
    ) -> Outcome<()> {
        let (of, registry) = (self.of, configured(self.registry)?);
        let key = of.key(&planned).unwrap_or_default();
        let held = prior
            .as_ref()
            .and_then(|prior| Some((prior, prior.text("id")?)));
        let holder = planned.text("id").unwrap_or_else(|| match &held {
            // The same at each attempt, so that one which fails leaves no holder behind.
            Some((_, old)) => {
                Uuid::new_v5(&Uuid::NAMESPACE_OID, format!("{old} {key}").as_bytes()).to_string()
            }
            None => Uuid::new_v4().to_string(),
        });
        planned.set("id", &json!(holder));

        let body = &EnsureBody {
            repairs: Some(refresh::repairs_in(private)),
            ..of.request(&planned, registry)?
        };
        let answer = registry
            .call(|client| async move { client.ensure(body).await })
            .await;
        let unknown: Vec<&str> = of
            .block
            .names(Role::Output)
            .chain(["last_action"])
            .filter(|name| !planned.is_known(name))
            .collect();
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                // The tool keeps it as tainted, so that a later apply or destroy still knows the holder.
                if held.is_none() && refusal(&error).is_none() {
                    unknown
                        .iter()
                        .for_each(|name| planned.set(name, &Value::Null));
                    *state = Some(planned.clone());
                }
                return Err(diagnostics::failed(&of.subject(&planned), &error));
            }
        };
        for name in unknown {
            planned.set(
                name,
                &if name == "last_action" {
                    json!(answer.action)
                } else {
                    output(&answer, name)
                },
            );
        }
        self.warn(&planned, &answer.warnings);
        if let Some((prior, old)) = held.filter(|(_, old)| *old != holder) {
            self.release(prior, old, false).await?;
        }
        *state = Some(planned.clone());
        match planned
            .get("arn")
            .is_some_and(|arn| arn.is_null() || arn == output(&answer, "arn"))
        {
            true => Ok(()),
            false => Err(diagnostics::error(
                format!("The ARN of {} is not the planned one", of.subject(&planned)),
                "Someone else has created it with another path or spelling since the plan. Apply again.",
            )),
        }
    }
}
