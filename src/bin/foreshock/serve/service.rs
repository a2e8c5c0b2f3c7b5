//! What the engine and the transports share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foreshock::table::ReadOptions;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{mpsc, oneshot};

use super::fleet::Fleet;
use super::ledger::Ledger;
use super::log::Log;
use super::message::{Decoded, Message};
use super::refusal::Refusal;
use super::store::Store;

/// The most jobs that wait for the engine.
const QUEUE: usize = 512;
/// How often the engine is woken when nothing arrives.
const TICK: Duration = Duration::from_millis(100);
/// The upper ends of the buckets for the time to a verdict, in seconds.
const LATENCY_BOUNDS: [f64; 10] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];

/// Work for the engine.
pub enum EngineJob {
    Judge(Submission),
    /// Drop all that is known of an asset.
    Forget {
        asset: String,
        reply: Reply,
    },
    /// Look at the clock.
    Tick,
}

/// Messages of one sender, in their order.
pub struct Submission {
    pub messages: Vec<Decoded>,
    pub answer: Answer,
    pub reply: Reply,
}

/// What a sender is told once its messages are safe and judged.
#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    /// A JSON line for each verdict.
    Verdicts,
    Nothing,
}

/// Where the engine sends a job's answer.
pub type Reply = oneshot::Sender<Result<Vec<u8>, Refusal>>;

/// What is counted for `/metrics` as it happens. Its gauges are read off when they are asked for.
pub struct Counters {
    /// The rows that were judged.
    pub rows: Counter,
    /// The messages that were not taken.
    pub refused: Counter,
    /// The seconds from the end of a request to its verdicts.
    pub latency: Histogram,
}

/// The state of a running service. Whoever needs several of its locks takes them in the order of the fields.
pub struct Service {
    fleet: Mutex<Fleet>,
    ledger: Mutex<Ledger>,
    store: Mutex<Store>,
    log: Mutex<Log>,
    /// How messages are decoded for the model in use.
    options: Mutex<Arc<ReadOptions>>,
    jobs: mpsc::Sender<EngineJob>,
    pub counters: Counters,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Service {
    /// The service, and the engine's end of its queue.
    pub fn new(
        fleet: Fleet,
        ledger: Ledger,
        store: Store,
        options: ReadOptions,
    ) -> (Arc<Self>, mpsc::Receiver<EngineJob>) {
        let (jobs, queue) = mpsc::channel(QUEUE);
        let service = Self {
            fleet: fleet.into(),
            ledger: ledger.into(),
            store: store.into(),
            log: Log::new().into(),
            options: Arc::new(options).into(),
            jobs,
            counters: Counters {
                rows: Counter::default(),
                refused: Counter::default(),
                latency: Histogram::new(LATENCY_BOUNDS),
            },
        };
        (Arc::new(service), queue)
    }

    /// Locks the assets' recent rows.
    pub fn fleet(&self) -> MutexGuard<'_, Fleet> {
        lock(&self.fleet)
    }

    /// Locks the open events.
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    /// Locks the database.
    pub fn store(&self) -> MutexGuard<'_, Store> {
        lock(&self.store)
    }

    /// Locks the log.
    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    /// How messages are decoded now.
    pub fn options(&self) -> Arc<ReadOptions> {
        lock(&self.options).clone()
    }

    /// Changes that, as for a new model.
    pub fn set_options(&self, options: ReadOptions) {
        *lock(&self.options) = Arc::new(options);
    }

    /// Does `work` that takes time or a lock on a thread of its own, so that the connections go on meanwhile.
    pub async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let service = self.clone();
        let outcome = tokio::task::spawn_blocking(move || work(&service)).await;
        outcome.map_err(|cause| Refusal::new(hyper::StatusCode::INTERNAL_SERVER_ERROR, cause))?
    }

    /// Has one message decoded, kept and judged.
    pub async fn take(self: &Arc<Self>, message: Message, answer: Answer) -> Result<Vec<u8>, Refusal> {
        let decoded = self.work(|service| message.decode(service.options())).await;
        self.submit(vec![decoded.inspect_err(|refusal| self.count_refusal(refusal))?], answer).await
    }

    /// Has decoded messages kept and judged.
    pub async fn submit(&self, messages: Vec<Decoded>, answer: Answer) -> Result<Vec<u8>, Refusal> {
        self.ask(|reply| EngineJob::Judge(Submission { messages, answer, reply })).await
    }

    /// Gives the engine a job, and waits for its reply.
    pub async fn ask(&self, job: impl FnOnce(Reply) -> EngineJob) -> Result<Vec<u8>, Refusal> {
        let (reply, replied) = oneshot::channel();
        match self.jobs.try_send(job(reply)) {
            Ok(()) => replied.await.map_err(|_| Refusal::stopping())?,
            Err(TrySendError::Full(_)) => Err(Refusal::busy(format!("{QUEUE} requests are waiting to be judged"))),
            Err(TrySendError::Closed(_)) => Err(Refusal::stopping()),
        }
    }

    /// Tells the log and the metrics of a message that was not taken.
    pub fn count_refusal(&self, refusal: &Refusal) {
        self.counters.refused.inc();
        self.log().note(&format!("refused a message: {}", refusal.reason));
    }

    /// Wakes the engine now and then, for ever.
    pub async fn keep_time(&self) {
        loop {
            tokio::time::sleep(TICK).await;
            if self.jobs.capacity() == QUEUE {
                self.jobs.try_send(EngineJob::Tick).ok();
            }
        }
    }
}
