//! `ensured login`: a person's token, by way of a browser on any machine.

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::Nothing;
use super::client::Client;
use super::output;

pub async fn login(client: &Client, _: Nothing) -> Result<()> {
    let verifier = [Uuid::new_v4(), Uuid::new_v4()]
        .map(|it| it.simple().to_string())
        .concat();
    let challenge = hex::encode(Sha256::digest(&verifier));
    output::note("Open this link, sign in, and paste here the code that the page then shows:");
    output::note(format!(
        "{}/sign-in/start?challenge={challenge}",
        client.url
    ));
    let mut code = String::new();
    std::io::stdin().read_line(&mut code)?;
    let code = code.trim().trim_matches(['"', '\'']).to_lowercase();
    ensure!(
        !code.is_empty() && code.bytes().all(|it| it.is_ascii_hexdigit()),
        "that is not the page's code. Run `ensured login` again"
    );

    let mut registry = ensured_client::Client::clone(client);
    registry.token = Some(format!("{code}.{verifier}").into());
    client.show(&registry.log_in().await?, |issued| {
        let until = issued.expires_at.map(output::time).unwrap_or_default();
        output::note(format!(
            "Signed in as {} until {until}. Put this token into ENSURED_TOKEN.",
            issued.name
        ));
        output::line(&issued.token)
    })
}
