# SPDX-License-Identifier: GPL-3.0-or-later
"""windows.py PAIRS PID LOAD PROFILER...: what a profiler costs a process that is working flat out.

A shared machine's speed drifts by far more than 1%.  So the work is timed in short windows, of which
every other one is profiled.  Each figure is that of the profiled windows as a share of the others',
with its 95% confidence interval.

LOAD is redis=SOCKET, postgres (with PGHOST and the like set), http=URL, or signal, for a target that
answers each SIGUSR1 with a line on our standard input: its rate since the last, and perhaps a latency.
PROFILER is a command line of wprof or of `perf record`.
"""
import bisect
import glob
import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

WINDOW_S = 0.2
SETTLE_S = 0.06  # before each window: wprof's budgets refill while it is suspended
WARM_UP_S = 1.5
CLIENTS = "8"


class Figures(NamedTuple):
    rate: float
    latency: float


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Load:
    """Keeps a target busy."""

    latency_name = "p99"

    def __init__(self) -> None:
        self.windows: list[Figures] = []

    def run(self, seconds: float) -> Figures:
        raise NotImplementedError

    def time_window(self) -> None:
        self.windows.append(self.run(WINDOW_S))

    def finish(self) -> list[Figures]:
        return self.windows


class Signalled(Load):
    latency_name = "hand-over"

    def __init__(self, pid: int) -> None:
        super().__init__()
        self.pid = pid

    def ask(self) -> Figures:
        os.kill(self.pid, signal.SIGUSR1)
        rate, latency, *_ = sys.stdin.readline().split() + ["0"]
        return Figures(float(rate), float(latency))

    def run(self, seconds: float) -> Figures:
        self.ask()
        time.sleep(seconds)
        return self.ask()


class Counted(Load):
    """A client that can only be told how many requests to make."""

    def __init__(self, address: str) -> None:
        super().__init__()
        self.address = address
        self.rate = self.request(1000).rate

    def request(self, count: int) -> Figures:
        raise NotImplementedError

    def run(self, seconds: float) -> Figures:
        return self.request(max(round(self.rate * seconds), int(CLIENTS)))


class Redis(Counted):
    def request(self, count: int) -> Figures:
        table = output_of("redis-benchmark", "--csv", "-s", self.address, "-t", "set", "-n", str(count))
        names, values = (line.split(",") for line in table.replace('"', "").splitlines())
        row = dict(zip(names, values))
        return Figures(float(row["rps"]), float(row["p99_latency_ms"]))


class Http(Counted):
    def request(self, count: int) -> Figures:
        lines = output_of("ab", "-q", "-e", "/dev/stdout", "-c", CLIENTS, "-n", str(count), self.address)
        return Figures(float(lines.split("Requests per second:")[1].split()[0]),
                       float(lines.split("\n99,")[1].split()[0]))


class Postgres(Load):
    """A connection is a new process, so one pgbench runs throughout, and its log is read afterwards."""

    def __init__(self) -> None:
        super().__init__()
        self.spans: list[tuple[float, float]] = []
        self.logs = tempfile.TemporaryDirectory()
        self.client = subprocess.Popen(["pgbench", "-n", "-S", "-c", CLIENTS, "-T", "100000", "-l"],
                                       cwd=self.logs.name, stdout=subprocess.DEVNULL)

    def run(self, seconds: float) -> Figures:
        time.sleep(seconds)
        return Figures(0, 0)

    def time_window(self) -> None:
        began = time.time()
        time.sleep(WINDOW_S)
        self.spans.append((began, time.time()))

    def finish(self) -> list[Figures]:
        self.client.send_signal(signal.SIGALRM)  # as when its time is up
        self.client.wait()
        ends, latencies = [], []
        with self.logs, open(glob.glob(self.logs.name + "/*")[0]) as log:
            for _, _, latency, _, seconds, microseconds in map(str.split, log):
                ends.append(int(seconds) + int(microseconds) / 1e6)
                latencies.append(int(latency))
        for began, ended in self.spans:
            window = sorted(latencies[bisect.bisect(ends, began):bisect.bisect(ends, ended)])
            self.windows.append(Figures(len(window) / (ended - began), window[len(window) * 99 // 100]))
        return self.windows


class Wprof:
    """Runs throughout.  While it is suspended it has nothing attached to its targets."""

    def __init__(self, command: list[str]) -> None:
        # SIGTSTP stops only a process whose group is not orphaned.
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, preexec_fn=os.setpgrp)

    def switch(self, on: bool) -> None:
        self.process.send_signal(signal.SIGCONT if on else signal.SIGTSTP)
        if not on:
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)  # as clock_getcpuclockid does

    def finish(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.send_signal(signal.SIGCONT)
        self.process.wait()


class Perf(Wprof):
    """Its events stay attached while they are disabled, so this understates what it costs."""

    def __init__(self, command: list[str]) -> None:
        orders, self.orders = os.pipe()
        self.answers, answers = os.pipe()
        self.process = subprocess.Popen(command + [f"--control=fd:{orders},{answers}"],
                                        stderr=subprocess.DEVNULL, pass_fds=(orders, answers))

    def switch(self, on: bool) -> None:
        os.write(self.orders, b"enable\n" if on else b"disable\n")
        os.read(self.answers, 16)


def share(profiled: list[float], others: list[float]) -> str:
    """A profiled window is compared with the mean of its two neighbours, which cancels a steady drift."""
    mean = statistics.fmean(others)
    gains = [(own - (before + after) / 2) / mean for own, before, after in zip(profiled, others, others[1:])]
    # Neighbouring gains share a window, so the error is taken over runs of five.
    runs = [statistics.fmean(gains[at:at + 5]) for at in range(0, len(gains) - 4, 5)]
    error = 2 * statistics.stdev(runs) / math.sqrt(len(runs))
    return f"{100 + 100 * statistics.fmean(gains):5.1f}% +-{100 * error:.1f}"


def create_load(name: str, pid: int) -> Load:
    kind, _, address = name.partition("=")
    if kind == "signal":
        return Signalled(pid)
    return Postgres() if kind == "postgres" else {"redis": Redis, "http": Http}[kind](address)


def main() -> None:
    pairs, load, command = int(sys.argv[1]), create_load(sys.argv[3], int(sys.argv[2])), sys.argv[4:]
    profiler = (Perf if "perf" in command and "record" in command else Wprof)(command)
    cpu_seconds = seconds = 0.0
    try:
        load.run(WARM_UP_S)
        for window in range(2 * pairs + 1):
            profiler.switch(window % 2 == 1)
            load.run(SETTLE_S)
            began, cpu_before = time.monotonic(), profiler.cpu_seconds()
            load.time_window()
            seconds += (time.monotonic() - began) * (window % 2)
            cpu_seconds += profiler.cpu_seconds() - cpu_before
    finally:
        profiler.finish()
        windows = load.finish()
    rates, latencies = [each.rate for each in windows], [each.latency for each in windows]
    print(f"{statistics.fmean(rates[::2]):7.0f}/s: throughput {share(rates[1::2], rates[::2])}", end="")
    if any(latencies):
        print(f", {load.latency_name} {share(latencies[1::2], latencies[::2])}", end="")
    print(f"; profiler {100 * cpu_seconds / seconds:.1f}% of a core")


main()
