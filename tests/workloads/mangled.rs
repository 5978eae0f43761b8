// SPDX-License-Identifier: MIT
// Names of Rust, each called a number of times of its own.
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static TOTAL: AtomicUsize = AtomicUsize::new(0);

struct Cart(usize);

trait Priced {
    fn price(&self) -> usize;
}

impl Cart {
    #[inline(never)]
    fn add(&mut self, n: usize) {
        self.0 += TOTAL.load(Relaxed) + n;
    }
}

impl Priced for Cart {
    #[inline(never)]
    fn price(&self) -> usize {
        self.0 + TOTAL.load(Relaxed)
    }
}

#[inline(never)]
fn store<T: Into<usize>>(n: T) {
    TOTAL.store(n.into(), Relaxed);
}

#[inline(always)]
fn tick() {
    TOTAL.store(TOTAL.load(Relaxed) + 1, Relaxed);
}

fn main() {
    let mut cart = Cart(0);
    tick();
    cart.add(1);
    store(cart.price());
    store(TOTAL.load(Relaxed) as u8);
    store(TOTAL.load(Relaxed) as u16);
    tick();
}
