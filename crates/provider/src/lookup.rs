//! The data source `ensured_lookup`.

use ensured_client::wire::LookupQuery;
use ensured_core::base::input;
use serde_json::json;

use crate::diagnostics::{self, Outcome};
use crate::registry::Registry;
use crate::resource::USUAL_KIND;
use crate::value::Object;

pub async fn read<'a>(registry: &Registry, mut config: Object<'a>) -> Outcome<Object<'a>> {
    let kind = config.text("kind").unwrap_or(USUAL_KIND.into());
    let subject = format!("{kind} {}", config.text("name").unwrap_or_default());
    let typed = json!({"kind": kind, "name": config.get("name"), "account": config.text("account"), "region": config.text("region"), "wait": config.get("wait")});
    let query: &LookupQuery = &input::typed(typed).map_err(|error| {
        diagnostics::error(format!("Invalid lookup of {subject}"), error.detail)
    })?;
    let found = registry
        .call(|client| async move { client.lookup(query).await })
        .await;
    let outputs = json!(
        found
            .map_err(|error| diagnostics::failed(&subject, &error))?
            .resource
            .outputs
    );
    config.set("arn", &outputs["arn"].as_str().into());
    config.set("outputs", &outputs);
    Ok(config)
}
