// SPDX-License-Identifier: GPL-3.0-or-later
// Two threads wait in forward_event on a full channel.  Four more wait on empty ones.
use std::sync::mpsc::{sync_channel, Receiver, SyncSender};
use std::{io, thread, time::Duration};

#[inline(never)]
fn forward_event(events: &SyncSender<u32>) {
    events.send(1).unwrap();
}

fn archive(events: Receiver<u32>) {
    for _ in events {
        thread::sleep(Duration::from_millis(100));
    }
}

fn main() {
    let channels: Vec<_> = (0..5)
        .map(|_| {
            let (sender, receiver) = sync_channel(2);
            thread::spawn(|| archive(receiver));
            sender
        })
        .collect();
    for _ in 0..2 {
        let sender = channels[0].clone();
        thread::spawn(move || loop {
            forward_event(&sender);
        });
    }
    println!("ready");
    io::stdin().read_line(&mut String::new()).unwrap();
}
