# SPDX-License-Identifier: GPL-3.0-or-later
"""Threads that stay blocked, each named after what it does.  With "deadlock", three others that deadlock."""
import concurrent.futures
import queue
import sys
import threading

plain = threading.Lock()
reentrant = threading.RLock()
bare = threading.Lock()
lent = threading.Lock()
step = threading.Semaphore(0)
never = threading.Event()


class Account:
    def __init__(self):
        self.lock = threading.Lock()

    def hold(self):
        with plain, reentrant, self.lock:
            for _ in range(1):
                bare.acquire()
                step.release()
                never.wait()

    def want(self):
        with self.lock:
            pass


def want(lock):
    with lock:
        pass


def lend():
    """Is within a `with` on the lock, but has given it up."""
    with lent:
        step.release()
        threading.Condition(lent).wait()


def borrow():
    lent.acquire()
    step.release()
    never.wait()


def cross(first, second, both):
    with first:
        both.wait()
        with second:
            pass


def relock():
    with bare:
        bare.acquire()


def start(name, function, *arguments):
    thread = threading.Thread(target=function, args=arguments, name=name, daemon=True)
    thread.start()
    return thread


if "deadlock" in sys.argv:
    barrier = threading.Barrier(2)
    start("left", cross, plain, reentrant, barrier)
    start("right", cross, reentrant, plain, barrier)
    start("relocker", relock)
else:
    account = Account()
    holder = start("holder-with-a-long-name-é", account.hold)
    step.acquire()
    start("lender", lend)
    step.acquire()
    start("borrower", borrow)
    step.acquire()
    start("wants-lock", want, plain)
    start("wants-rlock", want, reentrant)
    start("wants-bare", want, bare)
    start("wants-lent", want, lent)
    start("wants-account", account.want)
    start("wants-item", queue.Queue().get)
    vars(start("unnamed", holder.join))["_name"] = "joiner"
    pool = concurrent.futures.ThreadPoolExecutor(1, "pool")
    pool.submit(int).result()
print("ready", flush=True)
sys.stdin.readline()
