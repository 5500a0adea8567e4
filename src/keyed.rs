//! One shared value for each key, for as long as somebody holds it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

pub struct Keyed<T>(Mutex<HashMap<String, Weak<T>>>);

impl<T> Default for Keyed<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> Keyed<T> {
    pub fn get(&self, key: &str) -> Arc<T> {
        let mut all = self.0.lock().expect("no holder panics");
        if let Some(value) = all.get(key).and_then(Weak::upgrade) {
            return value;
        }
        // Sweeping only when the map would grow keeps the cost of each call constant on average.
        if all.len() == all.capacity() {
            all.retain(|_, value| value.strong_count() > 0);
        }
        let value = Arc::default();
        all.insert(key.to_owned(), Arc::downgrade(&value));
        value
    }
}
