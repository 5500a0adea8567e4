//! What goes wrong: with the replicas and Postgres, and with AWS.

use nix::sys::signal::Signal;
use tokio::task::block_in_place;

use super::*;

#[derive(Clone, Copy)]
enum Fault {
    Kill,
    /// In milliseconds. A claim lapses after 4,000.
    Stop(u64),
    PostgresRestart,
}

/// In the order in which they must end: the audit of the database needs its cluster.
pub struct Fleet {
    replicas: Vec<Server>,
    pub ground: Ground,
    cluster: Cluster,
}

/// By which the proxy tells whose a call is.
fn access_key(replica: usize) -> String {
    format!("replica{replica}")
}

impl Fleet {
    pub async fn new() -> Self {
        let (cluster, mut ground) = (Cluster::new(true), Ground::new("").await);
        ground.db = cluster.database().await;
        Self {
            replicas: Vec::new(),
            ground,
            cluster,
        }
    }

    pub async fn start(&mut self, round: &Round) {
        self.replicas = join_all((0..REPLICAS).map(|index| self.replica(index))).await;
        (0..REPLICAS).for_each(|index| self.route(round, index, true));
    }

    async fn replica(&self, index: usize) -> Server {
        let key = access_key(index);
        let env = [
            ("AWS_ACCESS_KEY_ID", &*key),
            ("ENSURED_RECONCILE_INTERVAL", ""),
        ];
        Server::start(&self.ground, &env).await
    }

    fn route(&self, round: &Round, index: usize, is_serving: bool) {
        round.serving.lock().unwrap()[index] = is_serving.then(|| self.replicas[index].api.clone());
    }

    /// Deals whole decks, so that even the shortest round has every fault. Then it ends the round.
    pub async fn disturb(&mut self, round: &Round, length: Duration) {
        let (mut dice, started) = (round.dice(0), Instant::now());
        while round.goes_on() {
            let mut deck = [
                Fault::Kill,
                Fault::Stop(300),
                Fault::Stop(5000),
                Fault::PostgresRestart,
            ];
            deck.shuffle(&mut dice);
            for fault in deck {
                pause(&mut dice, 500..2000).await;
                let index = dice.random_range(0..REPLICAS);
                self.suffer(round, fault, index).await;
            }
            *round.is_over.lock().unwrap() = started.elapsed() >= length;
        }
    }

    async fn suffer(&mut self, round: &Round, fault: Fault, index: usize) {
        match fault {
            Fault::Kill => {
                round.judge().count("kills");
                self.route(round, index, false);
                self.replicas[index].stop(Signal::SIGKILL).await;
                self.replicas[index] = self.replica(index).await;
            }
            Fault::Stop(milliseconds) => {
                self.route(round, index, false);
                round.judge().stopped(access_key(index));
                self.replicas[index].signal(Signal::SIGSTOP);
                tokio::time::sleep(Duration::from_millis(milliseconds)).await;
                round.judge().continued(&access_key(index));
                self.replicas[index].signal(Signal::SIGCONT);
            }
            Fault::PostgresRestart => {
                round.judge().count("Postgres restarts");
                block_in_place(|| {
                    self.cluster.crash();
                    self.cluster.start();
                });
                join_all(self.replicas.iter().map(Server::gets_ready)).await;
            }
        }
        self.route(round, index, true);
    }
}

pub async fn disturb_aws(round: &Round, has_late_writes: bool) {
    let mut dice = round.dice(1);
    while round.goes_on() {
        let document = round.documents.choose(&mut dice).unwrap();
        let span = Duration::from_millis(dice.random_range(200..4000));
        let times = dice.random_range(1..4);
        let (action, effect) = match dice.random_range(0..3 + u8::from(has_late_writes)) {
            0 => (document.read, Effect::Lag(Lag::Time(span))),
            1 => (document.read, Effect::Lag(Lag::Writes(times))),
            2 => (document.write, Effect::LoseReply),
            _ => (document.write, Effect::LateBy(span)),
        };
        round.aws.next(times, action, effect);
        pause(&mut dice, 100..500).await;
    }
    // Those that struck, as some of the rules still wait for a call.
    let struck = |is_meant: fn(&Effect) -> bool| round.aws.struck(is_meant);
    let mut judge = round.judge();
    judge.add("lagging reads", struck(|it| matches!(it, Effect::Lag(_))));
    judge.add("lost replies", struck(|it| matches!(it, Effect::LoseReply)));
}
