//! Posting notices, in their order, each until it is taken.

use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;

use super::log::Part;
use super::secret;
use super::service::Service;
use super::store::Sink;
use crate::Result;

/// How long one attempt may take.
const TIMEOUT: Duration = Duration::from_secs(10);
/// How often the outbox is looked at. After a failure the pause doubles, up to the longest.
const PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Where notices are posted. Its address is often a secret itself, so no message holds it.
pub struct Webhook {
    address: Uri,
    token: Option<String>,
    agent: Agent,
}

impl Webhook {
    /// The one that an `option` or the environment names.
    pub fn new(option: Option<String>) -> Result<Option<Self>> {
        let Some(address) = option.or(secret::read("FORESHOCK_WEBHOOK")?) else { return Ok(None) };
        let is_web = |address: &Uri| matches!(address.scheme_str(), Some("http" | "https"));
        let address = address.parse().ok().filter(is_web);
        let address: Uri = address.ok_or("the webhook is not an address that starts with http:// or https://")?;
        let config = foreshock::network::http_client(&address)?
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0);
        Ok(Some(Self { address, token: secret::read("FORESHOCK_WEBHOOK_TOKEN")?, agent: config.build().new_agent() }))
    }

    /// Empties the outbox for as long as the process lives.
    pub fn deliver(&self, service: &Service) {
        let mut pause = PAUSE;
        loop {
            match self.deliver_waiting(service) {
                Ok(()) => pause = PAUSE,
                Err(cause) => {
                    service.log().fail(Part::Webhook, format!("the webhook fails, and its notices wait: {cause}"));
                    pause = LONGEST_PAUSE.min(2 * pause);
                }
            }
            std::thread::sleep(pause);
        }
    }

    fn deliver_waiting(&self, service: &Service) -> Result {
        loop {
            let Some((number, notice)) = service.store().next_notice(Sink::Webhook)? else { return Ok(()) };
            let mut request = self.agent.post(&self.address).content_type("application/json");
            if let Some(token) = &self.token {
                request = request.header("Authorization", format!("Bearer {token}"));
            }
            let status = request.send(&notice.body)?.status();
            if !status.is_success() {
                return Err(format!("it answers {status}").into());
            }
            service.store().mark_delivered(number)?;
            service.log().recover(Part::Webhook);
        }
    }
}
