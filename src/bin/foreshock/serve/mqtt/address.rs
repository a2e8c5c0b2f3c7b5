//! Where the broker is, and how it is reached.

use std::path::Path;

use foreshock::{Error, network};
use hyper::Uri;
use percent_encoding::percent_decode_str;
use rumqttc::{MqttOptions, Transport};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::Result;
use crate::serve::secret;

/// The options of a connection to `url`, whose certificate is to be signed by an `authority` if one is given.
///
/// No message repeats the URL, in case it holds a password.
pub fn connection(url: &str, authority: Option<&Path>) -> Result<MqttOptions> {
    let form = "--mqtt takes mqtt://[USER@]HOST[:PORT], or mqtts:// for TLS";
    let url: Uri = url.parse().map_err(|_| form)?;
    let (transport, usual_port) = match (url.scheme_str(), authority) {
        (Some("mqtts" | "ssl"), _) => (Transport::tls_with_config(tls(authority)?.into()), 8883),
        (Some("mqtt" | "tcp"), None) => (Transport::Tcp, 1883),
        (Some("mqtt" | "tcp"), Some(_)) => return Err("--mqtt-ca needs an address that starts with mqtts://".into()),
        _ => return Err(form.into()),
    };
    let mut options = MqttOptions::new("foreshock", url.host().ok_or(form)?, url.port_u16().unwrap_or(usual_port));
    options.set_transport(transport);
    let user = url.authority().and_then(|authority| authority.as_str().rsplit_once('@')).map(|(user, _)| user);
    match (user, secret::read("FORESHOCK_MQTT_PASSWORD")?) {
        (Some(user), _) if user.contains(':') => {
            return Err("other users can see a password in --mqtt; put it in FORESHOCK_MQTT_PASSWORD".into());
        }
        (Some(user), password) => {
            options.set_credentials(percent_decode_str(user).decode_utf8()?, password.unwrap_or_default());
        }
        (None, Some(_)) => return Err("FORESHOCK_MQTT_PASSWORD needs a user, as in mqtts://USER@HOST".into()),
        (None, None) => {}
    }
    Ok(options)
}

fn tls(authority: Option<&Path>) -> Result<ClientConfig> {
    let roots = match authority {
        Some(path) => certificates(path).map_err(|cause| Error::in_file(path, cause))?,
        None => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(network::trusted_authorities()?.iter().cloned());
            roots
        }
    };
    let builder = ClientConfig::builder_with_provider(network::cryptography()).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

fn certificates(path: &Path) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(path)? {
        roots.add(certificate?)?;
    }
    if roots.is_empty() { Err("it holds no certificate in PEM format".into()) } else { Ok(roots) }
}
