//! `foreshock serve`
//!
//! [`http`] and [`mqtt`] decode each [`message`] and hand it to the [`engine`], which is the one thread that has the
//! monitor. That writes it to the journal in the [`store`], has it judged, and only then lets it be acknowledged. From
//! the verdicts it updates the [`fleet`] and the [`ledger`] of events, whose notices wait in the store for the
//! [`webhook`] and the broker. Now and then it takes a [`snapshot`], after which the journal begins anew.

mod engine;
mod fleet;
mod http;
mod judging;
mod ledger;
mod log;
mod message;
mod model_file;
mod mqtt;
mod record;
mod refusal;
mod secret;
mod service;
mod snapshot;
mod store;
mod webhook;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;
use foreshock::monitor::MAX_STREAMS;
use foreshock::table::Period;

use self::engine::{Engine, ServiceLimits};
pub use self::message::Message;
use self::message::MessageFormat;
use self::model_file::WatchedModel;
use self::mqtt::{Broker, MqttOptions};
pub use self::service::{Answer, Service};
use self::snapshot::StateFolder;
use self::store::Sink;
use self::webhook::Webhook;
use crate::options::{Device, ModelFile};
use crate::{Result, terminal};

/// Where the service listens unless it is told otherwise.
pub const USUAL_ADDRESS: &str = "127.0.0.1:8420";
/// The threads that decode messages and build the answers to queries.
const WORKERS: usize = 8;

/// The options of `foreshock serve`.
#[derive(Args)]
#[command(after_help = "Secrets come from FORESHOCK_TOKEN, FORESHOCK_MQTT_PASSWORD, FORESHOCK_WEBHOOK and \
    FORESHOCK_WEBHOOK_TOKEN, or from the file that such a variable names if _FILE is added to its name.")]
pub struct Serve {
    #[command(flatten)]
    model: ModelFile,
    /// The folder that keeps the rows and the events, so that a restart loses none; it is made if need be
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// The address to listen on; one that other machines can reach needs FORESHOCK_TOKEN
    #[arg(long, value_name = "IP:PORT", default_value = USUAL_ADDRESS)]
    listen: SocketAddr,
    /// Post to this address when an event opens, worsens or closes
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// Raise a sensor event for an asset that has no new row for this long [default: 10 periods, and at least 1min]
    #[arg(long, value_name = "PERIOD")]
    silence: Option<Period>,
    /// The most assets; rows of further ones are refused
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=MAX_STREAMS as i64))]
    max_assets: u32,
    #[command(flatten, next_help_heading = "Reading the messages")]
    format: MessageFormat,
    #[command(flatten, next_help_heading = "MQTT")]
    mqtt: MqttOptions,
}

impl Serve {
    /// Serves until a signal comes.
    pub fn run(self, device: &Device) -> Result {
        self.run_beside(device, |_| async {})
    }

    /// Serves until a signal comes, with a `task` of the caller's beside the transports.
    pub fn run_beside<F>(self, device: &Device, task: impl FnOnce(Arc<Service>) -> F) -> Result
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let guard = http::Guard::new(self.listen, secret::read("FORESHOCK_TOKEN")?)?;
        let webhook = Webhook::new(self.webhook)?;
        let broker = Broker::new(self.mqtt)?;
        let listener = TcpListener::bind(self.listen).map_err(|cause| {
            format!("cannot listen on {}: {cause}; choose another address with --listen", self.listen)
        })?;
        let address = listener.local_addr()?;

        let sinks = webhook.iter().map(|_| Sink::Webhook).chain(broker.iter().map(|_| Sink::Mqtt)).collect();
        let limits = ServiceLimits { silence: self.silence, assets: self.max_assets as usize };
        let folder = StateFolder::lock(&self.state)?;
        let engine = Engine::start(device.open()?, folder, WatchedModel::new(self.model), self.format, sinks, limits)?;
        let service = engine.service();

        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(WORKERS).enable_all().build()?;
        {
            let _in_runtime = runtime.enter();
            listener.set_nonblocking(true)?;
            runtime.spawn(http::listen(tokio::net::TcpListener::from_std(listener)?, guard, service.clone()));
        }
        if let Some(broker) = broker {
            runtime.spawn(broker.follow(service.clone(), service.store().identity()?));
        }
        runtime.spawn(task(service.clone()));
        let clock = service.clone();
        std::thread::spawn(move || runtime.block_on(clock.keep_time()));
        if let Some(webhook) = webhook {
            std::thread::spawn(move || webhook.deliver(&service));
        }

        // With a handler, a limit on the size of files is an error like a full disk, and does not end the process.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
        let stop: Arc<AtomicBool> = crate::signals::stop_flag()?;
        terminal::say(format_args!("Serving on http://{address}"));
        engine.run(&stop)
    }
}
