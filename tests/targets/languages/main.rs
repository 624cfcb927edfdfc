// SPDX-License-Identifier: GPL-3.0-or-later
// Calls C, which calls back into Rust, which waits in C.
extern "C" {
    fn c_visit(callback: extern "C" fn()) -> i32;
    fn c_wait();
}

extern "C" fn on_item() {
    unsafe { c_wait() };
    println!("woken");
}

fn main() {
    println!("{}", unsafe { c_visit(on_item) });
}
