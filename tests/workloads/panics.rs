// SPDX-License-Identifier: MIT
// Half of the calls of `check` panic, and are caught.

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        print!("d");
    }
}

#[no_mangle]
#[inline(never)]
pub fn check(id: i64) -> i64 {
    let _guard = Guard;
    assert!(id % 2 == 0);
    unsafe { std::ptr::read_volatile(&id) }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let caught = (0..10).filter(|&id| std::panic::catch_unwind(|| check(id)).is_err());
    println!(" {}", caught.count());
}
