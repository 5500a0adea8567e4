//! Letting go of a block's holder, and foretelling that in the plan.

use ensured_client::wire::ReleaseBody;
use ensured_core::base::input;

use super::{Call, REVIEW, is_ignored};
use crate::diagnostics::{self, Outcome};
use crate::provider::configured;
use crate::registry::refusal;
use crate::sign_in::variable;
use crate::value::Object;

const SKIP: &str = "ENSURED_SKIP_RELEASE";

fn is_skipped() -> bool {
    variable(SKIP).is_some_and(|typed| typed == "1" || input::flag(&typed.into()) == Ok(true))
}

impl Call<'_> {
    /// It cannot know whether another block takes this one's place, as the tool plans them in no fixed order.
    pub(super) async fn plan_release(&mut self, object: &Object<'_>) -> Outcome<()> {
        let Some((registry, holder)) = self
            .registry
            .zip(object.text("id"))
            .filter(|_| !is_skipped())
        else {
            return Ok(());
        };
        let (subject, body) = (
            self.of.subject(object),
            self.of.dependency(object, Some(holder)),
        );
        let body = &ReleaseBody {
            dry_run: true,
            ..body
        };
        match registry
            .call(|client| async move { client.release(body).await })
            .await
        {
            Ok(preview) => {
                self.warn(object, &preview.warnings);
                let review = preview.review.filter(|_| !is_ignored(object, REVIEW));
                self.said.extend(review.map(|review| {
                    let detail = format!("Unless another block declares the same, the apply may take this off.\n\n{review}");
                    diagnostics::warning(format!("{REVIEW}: releasing {subject}"), detail)
                }));
                Ok(())
            }
            Err(error) if refusal(&error) == Some("in_use") => {
                let mut failure = diagnostics::failed(&subject, &error);
                failure.detail +=
                    " If this block only gets another address, say so with a `moved` block.";
                Err(failure)
            }
            Err(error) => {
                let detail = format!("The apply may fail. {error:#}");
                self.said.push(diagnostics::warning(
                    format!("Cannot tell what releasing {subject} does"),
                    detail,
                ));
                Ok(())
            }
        }
    }

    pub(super) async fn release(
        &mut self,
        object: &Object<'_>,
        holder: String,
        is_replaced: bool,
    ) -> Outcome<()> {
        let subject = self.of.subject(object);
        if is_skipped() {
            let detail = format!(
                "{SKIP} is set, so the dependency stays on record. `ensured release` ends it."
            );
            self.said.push(diagnostics::warning(
                format!("Not released: {subject}"),
                detail,
            ));
            return Ok(());
        }
        let registry = configured(self.registry)?;
        let body = &ReleaseBody {
            run: Some(registry.run.clone()),
            is_replaced,
            ..self.of.dependency(object, Some(holder))
        };
        let released = registry.call(|client| async move { client.release(body).await });
        let released = released.await.map_err(|error| {
            let mut failure = diagnostics::failed(&subject, &error);
            if refusal(&error).is_none() {
                failure.detail += &format!(
                    " If the registry is gone, run this again with {SKIP}=1 and -refresh=false. The dependency then stays on record."
                );
            }
            failure
        })?;
        if released.lingers {
            registry.watch_run();
        }
        self.warn(object, &released.warnings);
        Ok(())
    }
}
