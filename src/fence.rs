//! The moment until which a claim is certainly still ours. The store moves it, and cloud calls stop at it.

use std::sync::{Arc, Mutex};
use std::time::Instant;

#[derive(Clone)]
pub struct Fence(Arc<Mutex<Instant>>);

impl Fence {
    pub fn until(deadline: Instant) -> Self {
        Self(Arc::new(Mutex::new(deadline)))
    }

    pub fn move_to(&self, deadline: Instant) {
        *self.0.lock().expect("no holder panics") = deadline;
    }

    pub fn holds(&self) -> bool {
        Instant::now() < *self.0.lock().expect("no holder panics")
    }
}
