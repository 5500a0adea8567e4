//! TLS between the tool and its plugin. Each side makes a certificate, and trusts only the other's.

use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::client::danger::HandshakeSignatureValid;
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use tokio_rustls::rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use tokio_rustls::rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureScheme,
};

/// The tool's certificate is its own authority, which the usual verifier refuses.
#[derive(Debug)]
struct Only {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Only {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        match *shown == self.certificate {
            true => Ok(ClientCertVerified::assertion()),
            false => Err(CertificateError::UnknownIssuer.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// Gives the plugin's own certificate too, as the handshake line has it.
pub fn acceptor(client_pem: &str) -> Result<(TlsAcceptor, String)> {
    // The tool's key is on P-521, which ring lacks.
    let backend = crypto::aws_lc_rs::default_provider();
    let only = Only {
        certificate: CertificateDer::from_pem_slice(client_pem.as_bytes())?,
        algorithms: backend.signature_verification_algorithms,
    };
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let mut config = ServerConfig::builder_with_provider(backend.into())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(Arc::new(only))
        .with_single_cert(
            vec![own.cert.der().clone()],
            PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into()),
        )?;
    config.alpn_protocols = vec![b"h2".into()];
    Ok((
        Arc::new(config).into(),
        BASE64_STANDARD_NO_PAD.encode(own.cert.der()),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_certificate_of_the_tool_that_launched_it_is_let_in() {
        let [tool, other] = [(); 2].map(|()| {
            rcgen::generate_simple_self_signed(["localhost".to_owned()])
                .unwrap()
                .cert
        });
        let only = Only {
            certificate: tool.der().clone(),
            algorithms: crypto::aws_lc_rs::default_provider().signature_verification_algorithms,
        };
        assert!(only.client_auth_mandatory());
        assert!(
            only.verify_client_cert(tool.der(), &[], UnixTime::now())
                .is_ok()
        );
        assert!(
            only.verify_client_cert(other.der(), &[], UnixTime::now())
                .is_err()
        );
    }
}
