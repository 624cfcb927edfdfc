# SPDX-License-Identifier: GPL-3.0-or-later
"""Usage: workers.py MODE.  Runs the function of that name, after a line of output.

Those whose names start with idle_ have nothing to do.  Each of the others has one fault.
"""
import asyncio
import concurrent.futures
import http.server
import logging.handlers
import multiprocessing
import queue
import socket
import subprocess
import sys
import threading
import time


def spawn(function, count=3):
    for _ in range(count):
        threading.Thread(target=function, daemon=True).start()


def idle_pools():
    jobs, stop = queue.Queue(), threading.Event()

    def consume():
        while True:
            jobs.get()

    def refresh_cache():
        while not stop.wait(0.2):
            pass

    def emit_metrics():
        while True:
            time.sleep(0.3)

    spawn(consume)
    spawn(refresh_cache, 1)
    spawn(emit_metrics, 1)
    logging.handlers.QueueListener(queue.Queue()).start()
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        list(pool.map(abs, range(9)))
        stop.wait()


def idle_processes():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(abs, range(9))
        sys.stdin.read()


def idle_server():
    http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler).serve_forever()


def idle_loop():
    async def beat():
        while True:
            await asyncio.sleep(0.2)

    asyncio.run(beat())


def lost_price():
    def fetch_price():
        return concurrent.futures.Future().result()

    spawn(fetch_price)
    threading.Event().wait()


def empty_pool():
    class Database:
        free = queue.LifoQueue()

        def get_connection(self):
            return self.free.get()

    def load_order():
        Database().get_connection()

    spawn(lambda: load_order())
    threading.Event().wait()


def no_permits():
    permits = threading.Semaphore(0)

    def resize_image():
        with permits:
            pass

    spawn(lambda: resize_image())
    threading.Event().wait()


def full_queue():
    events = queue.Queue(1)

    def record_event():
        events.put(1)

    def produce():
        while True:
            record_event()

    spawn(produce)
    threading.Event().wait()


def retries():
    def fetch_rates():
        for _ in range(1000):
            try:
                return socket.socket(socket.AF_UNIX).connect("missing.sock")
            except OSError:
                time.sleep(0.25)

    def update_prices():
        fetch_rates()

    update_prices()


def slow_child():
    def convert_report():
        subprocess.run(["sleep", "1000"], timeout=2000, check=False)

    convert_report()


def crowded_gil():
    def parse_rows():
        while True:
            sum(n * n for n in range(1000))

    spawn(parse_rows, 4)
    threading.Event().wait()


print("ready", flush=True)
globals()[sys.argv[1]]()
