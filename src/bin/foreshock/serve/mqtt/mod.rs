//! Rows from an MQTT broker, and events to it.
//!
//! The broker keeps the session, and a message is acknowledged only once the journal has it. So whatever a broken
//! connection or a killed process leaves unacknowledged comes again.

mod address;
mod topic;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use rumqttc::{AsyncClient, Event, EventLoop, Packet, Publish, QoS, SubscribeReasonCode};
use tokio::sync::{Notify, mpsc};
use tokio::time::{Instant, sleep, timeout};

use self::topic::Pattern;
use super::log::Part;
use super::message::{Decoded, Message};
use super::refusal::Refusal;
use super::service::{Answer, Service};
use super::store::Sink;
use crate::{Result, terminal};

/// The most messages that wait to be taken.
const QUEUE: usize = 128;
/// In bytes.
const LARGEST_PAYLOAD: usize = 1 << 20;
/// The protocol's own limit. A lower one would break the connection at a large message, which would then come again.
const LARGEST_PACKET: usize = 1 << 28;
/// Room for an acknowledgement of every message that a broker can have in flight, so that none has to wait.
const REQUESTS: usize = 1 << 17;
/// How long the broker may take to answer.
const ANSWER_TIME: Duration = Duration::from_secs(15);
/// How often the outbox is looked at and a refused message is offered again. After a lost connection the pause
/// doubles, up to the longest.
const PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// The options of `serve` that name a broker.
#[derive(Args)]
pub struct MqttOptions {
    /// The MQTT broker: mqtt://HOST, or mqtts://USER@HOST:PORT with TLS and FORESHOCK_MQTT_PASSWORD
    #[arg(long, value_name = "URL", requires = "topic")]
    mqtt: Option<String>,
    /// The topics to read; {asset} and {tag} stand for the levels that name them, as in plant/{asset}/{tag}
    #[arg(long, value_name = "FILTER", requires = "mqtt")]
    topic: Option<Pattern>,
    /// The PEM file of the authority that signed the broker's certificate [default: the system's authorities]
    #[arg(long, value_name = "FILE", requires = "mqtt")]
    mqtt_ca: Option<PathBuf>,
    /// Events are published under this topic and their asset's name
    #[arg(long, value_name = "TOPIC", default_value = "foreshock/events")]
    events_topic: String,
}

/// A broker, and what is read from it and sent to it.
pub struct Broker {
    connection: rumqttc::MqttOptions,
    pattern: Pattern,
    events_topic: String,
}

impl Broker {
    /// The one that the `options` name, if any.
    pub fn new(options: MqttOptions) -> Result<Option<Self>> {
        let MqttOptions { mqtt: Some(url), topic: Some(pattern), mqtt_ca, events_topic } = options else {
            return Ok(None);
        };
        if events_topic.is_empty() || !rumqttc::valid_topic(&events_topic) {
            return Err("--events-topic takes a topic without + or #".into());
        }
        let mut connection = address::connection(&url, mqtt_ca.as_deref())?;
        connection.set_clean_session(false).set_manual_acks(true).set_keep_alive(ANSWER_TIME);
        connection.set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        Ok(Some(Self { connection, pattern, events_topic }))
    }

    /// Stays connected for as long as the process lives. The broker knows the session by the state folder's `identity`.
    pub async fn follow(mut self, service: Arc<Service>, identity: String) {
        self.connection.set_client_id(format!("foreshock{identity}"));
        let (host, port) = self.connection.broker_address();
        let mut pause = PAUSE;
        loop {
            let started = Instant::now();
            let Err(cause) = self.run_connection(&service).await;
            service
                .log()
                .fail(Part::Mqtt, format!("no connection to the broker at {host}:{port}; trying again: {cause}"));
            pause = if started.elapsed() > LONGEST_PAUSE { PAUSE } else { LONGEST_PAUSE.min(2 * pause) };
            sleep(pause).await;
        }
    }

    /// One connection, until it fails. Nothing of it is kept, so no acknowledgement can reach the wrong one.
    async fn run_connection(&self, service: &Arc<Service>) -> Result<Infallible> {
        let (client, mut network) = AsyncClient::new(self.connection.clone(), REQUESTS);
        network.network_options.set_tcp_nodelay(true);
        client.subscribe(self.pattern.filter(), QoS::AtLeastOnce).await?;
        let (arrivals, arrived) = mpsc::channel(QUEUE);
        let confirmed = Notify::new();
        tokio::select! {
            failure = self.listen(&mut network, arrivals, &confirmed, service) => failure,
            failure = take_messages(&client, arrived, service) => failure,
            failure = self.publish_notices(&client, &confirmed, service) => failure,
        }
    }

    /// Reads the connection, and hands on its messages and confirmations.
    async fn listen(
        &self,
        network: &mut EventLoop,
        arrivals: mpsc::Sender<Arrival>,
        confirmed: &Notify,
        service: &Service,
    ) -> Result<Infallible> {
        let mut resumed = None;
        loop {
            match network.poll().await? {
                Event::Incoming(Packet::ConnAck(answer)) if answer.session_present => {
                    resumed = Some(jiff::Timestamp::now().as_millisecond());
                }
                Event::Incoming(Packet::Publish(publish)) => {
                    arrivals.send(self.receive(publish, resumed, service)).await?
                }
                Event::Incoming(Packet::PubAck(_)) => confirmed.notify_one(),
                Event::Incoming(Packet::SubAck(answer))
                    if answer.return_codes.contains(&SubscribeReasonCode::Failure) =>
                {
                    return Err("it does not allow the subscription".into());
                }
                Event::Incoming(Packet::SubAck(_)) => {
                    service.log().recover(Part::Mqtt);
                    terminal::say(format_args!("note: subscribed to {}", self.pattern.filter()));
                }
                _ => {}
            }
        }
    }

    /// Makes a message of what was published, unless it is not for the monitor. `resumed` is when the connection
    /// took up an earlier session, if it did.
    fn receive(&self, mut publish: Publish, resumed: Option<i64>, service: &Service) -> Arrival {
        let body = std::mem::take(&mut publish.payload);
        let topic = publish.topic.as_str();
        let is_own =
            topic.strip_prefix(&self.events_topic).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        // Each subscription brings the retained messages again, and the session has had them.
        let is_old = publish.retain && resumed.is_some();
        // The session may still have an earlier filter, and an empty payload only clears a retained message.
        let message = if is_own || is_old || !self.pattern.matches(topic) || body.is_empty() {
            None
        } else if body.len() > LARGEST_PAYLOAD {
            service.count_refusal(&Refusal::too_large(format!("on {topic}: it has over {LARGEST_PAYLOAD} bytes")));
            None
        } else {
            let message = Message::new(self.pattern.asset(topic), self.pattern.tag(topic), body);
            Some(Message { may_have_waited_until: resumed, ..message })
        };
        Arrival { envelope: publish, message }
    }

    /// Publishes the outbox's notices one by one, each until the broker has `confirmed` it.
    async fn publish_notices(
        &self,
        client: &AsyncClient,
        confirmed: &Notify,
        service: &Arc<Service>,
    ) -> Result<Infallible> {
        loop {
            let next = service.work(|service| Ok(service.store().next_notice(Sink::Mqtt)?)).await;
            let Ok(Some((number, notice))) = next else {
                sleep(PAUSE).await;
                continue;
            };
            let topic = topic::of_events(&self.events_topic, &notice.asset);
            let retain = false;
            client.publish(topic, QoS::AtLeastOnce, retain, notice.body).await?;
            timeout(ANSWER_TIME, confirmed.notified()).await.map_err(|_| "it has not confirmed an event")?;
            // On a full disk, the same notice is not sent over and over.
            while service.work(move |service| Ok(service.store().mark_delivered(number)?)).await.is_err() {
                sleep(PAUSE).await;
            }
        }
    }
}

/// What the broker has sent.
struct Arrival {
    /// Without its payload.
    envelope: Publish,
    /// `None` if it is only to be acknowledged.
    message: Option<Message>,
}

/// Gives the engine what has `arrived`, a group at a time so that none overtakes another, and then acknowledges it.
async fn take_messages(
    client: &AsyncClient,
    mut arrived: mpsc::Receiver<Arrival>,
    service: &Arc<Service>,
) -> Result<Infallible> {
    loop {
        let mut group = Vec::new();
        if arrived.recv_many(&mut group, QUEUE).await == 0 {
            return Err("the connection has ended".into());
        }
        let envelopes: Vec<Publish> = group.iter().map(|arrival| arrival.envelope.clone()).collect();
        let decoded =
            service.work(move |service| Ok(decode(group, service))).await.map_err(|refusal| refusal.reason)?;
        // A message that is wrong in itself is acknowledged too, or it would come again for ever.
        while service.submit(decoded.clone(), Answer::Nothing).await.is_err_and(|refusal| refusal.is_temporary) {
            sleep(PAUSE).await;
        }
        for envelope in &envelopes {
            client.ack(envelope).await?;
        }
    }
}

/// The messages that can be read. The others are logged and counted.
fn decode(group: Vec<Arrival>, service: &Service) -> Vec<Decoded> {
    let decode_one = |Arrival { envelope, message }| {
        let decoded = message?.decode(service.options());
        let with_topic = |refusal: Refusal| Refusal::bad(format!("on {}: {}", envelope.topic, refusal.reason));
        decoded.map_err(|refusal| service.count_refusal(&with_topic(refusal))).ok()
    };
    group.into_iter().filter_map(decode_one).collect()
}
