# SPDX-License-Identifier: GPL-3.0-or-later
"""The part of scripts/compare-gdb that runs in gdb.  It reads programs.txt, and prints to descriptor 3.

Each program is stopped again and again.  At each stop, tests/unwind_stopped and gdb both list the return
addresses of one thread, a running one if there is any.  Where wprof has an address that gdb lacks, the
program decides: it runs on with a breakpoint at each of wprof's, and must return to them in order, until it
comes to a place where gdb sees all the rest.  A stack is then one of:

  same       whole, and gdb's too
  better     whole, and borne out by the program where gdb was lost
  marked     true in one of those ways, but with [gap] or [truncated]
  unsure     gdb was lost, and the thread did not return far enough in time, or threw an exception
  false      the thread returned past one of wprof's frames, or a frame was left out unmarked
"""
import collections
import os
import random
import signal
import subprocess
import threading
import time

import gdb

STOPS = int(os.environ.get("WPROF_STOPS", 25))
LOOKS = 30  # at a thread that has not returned, before giving up
MAX_FRAMES = 20000
KINDS = ("ptrace", "perf", "blocked")
VERDICTS = ("same", "better", "marked", "unsure", "false")
GAP = None
# Functions through which a thread leaves live frames without returning to them.
EXITS = ("__longjmp", "_Unwind_RaiseException", "SharedRuntime::raw_exception_handler_for_return_address",
         "InterpreterRuntime::exception_handler_for_exception", "Deoptimization::fetch_unroll_info")

out = os.fdopen(3, "w", buffering=1)


class Caller(int):
    """A return address, from that of the call's last byte.  `sp` is the least SP of a return to it."""

    def __new__(cls, text):
        address, sp = (int(number, 16) for number in text.split(":"))
        caller = super().__new__(cls, address + 1)
        caller.sp = sp
        return caller


class Program:
    """A command that is no child of gdb's, since gdb reaps any child."""

    def __init__(self, command):
        script = f"exec 4>&1 >/dev/null 2>&1; {command} 4>&- & echo $! >&4"
        self.pid = int(subprocess.check_output(["bash", "-c", script]))
        self.handle = os.pidfd_open(self.pid)

    def send(self, number):
        try:
            signal.pidfd_send_signal(self.handle, number)
        except ProcessLookupError:
            pass

    def stop(self):
        """The ids of the threads once all have stopped, or nothing if the program has ended."""
        self.send(signal.SIGSTOP)
        for _ in range(500):
            try:
                tids = os.listdir(f"/proc/{self.pid}/task")
                states = {open(f"/proc/{tid}/stat").read().rpartition(") ")[2][0] for tid in tids}
            except OSError:
                return []
            if states <= {"T", "Z"}:
                return [] if "Z" in states else tids
            time.sleep(0.002)
        return []

    def end(self):
        self.send(signal.SIGKILL)
        os.close(self.handle)


def choose_thread(tids):
    running = [tid for tid in tids if open(f"/proc/{tid}/syscall").read().startswith("-1")]
    return int(random.choice(running or tids))


def wprof_stacks(pid, tid):
    """By kind of snapshot."""
    text = subprocess.check_output([os.environ["UNWIND_STOPPED"], str(pid), str(tid)], text=True)
    rows = map(str.split, text.splitlines())
    return {kind: [GAP if frame == "gap" else Caller(frame) for frame in frames] for kind, *frames in rows}


def gdb_callers():
    """For the selected thread.  The addresses around a signal are adjusted to match wprof's."""
    callers, interrupted = [], False
    try:
        frame = gdb.newest_frame()
        while frame and len(callers) < MAX_FRAMES:
            if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
                in_trampoline = frame.type() == gdb.SIGTRAMP_FRAME
                callers.append(frame.pc() + (in_trampoline or interrupted))
                interrupted = in_trampoline
            frame = frame.older()
    except gdb.error:
        pass
    return callers[1:]


def fits(ours, theirs):
    """Whether gdb has all of our frames, and others only in our gaps or past our root."""
    places = {0}
    for frame in ours:
        if frame is GAP:
            places = set(range(min(places), len(theirs) + 1))
        else:
            places = {at + 1 for at in places if theirs[at:at + 1] == [frame]}
        if not places:
            return False
    return True


def stack_pointer():
    return int(gdb.parse_and_eval("(unsigned long) $sp"))


def run_briefly(program, thread, addresses, sp):
    """Runs the program for a moment, or until the thread comes to one of the addresses with a higher SP."""
    points = [gdb.Breakpoint(f"*{address}", internal=True) for address in addresses]
    for point in points:
        point.thread = thread.num
        point.condition = f"(unsigned long) $sp > {sp}"
    timer = threading.Timer(random.uniform(0.03, 0.1), program.send, [signal.SIGUSR1])
    timer.start()
    try:
        gdb.execute("continue")
    finally:
        timer.cancel()
        for point in points:
            point.delete()
    thread.switch()
    pc = gdb.newest_frame().pc()
    return pc if pc in addresses and stack_pointer() > sp else None


def arbitrate(program, thread, disputed, exits):
    """Yields a verdict on each kind of stack that the program decides."""
    sp, looks = stack_pointer(), 0
    while disputed and looks < LOOKS:
        addresses = {frame for stack in disputed.values() for frame in stack} - {GAP}
        address = run_briefly(program, thread, addresses, sp)
        if any(point.hit_count for point in exits):
            return
        sp, looks = (stack_pointer(), looks) if address else (sp, looks + 1)
        theirs = gdb_callers()
        for kind, stack in list(disputed.items()):
            frames = stack[1:] if stack[0] is GAP else stack
            if address and sp < frames[0].sp:
                continue
            if address and frames[0] == address:
                disputed[kind] = frames[1:]
            elif address and (stack[0] is not GAP or address in stack):
                print(f"false: returned to {describe([address])}, and not to {describe(stack[:2])}", file=out)
                del disputed[kind]
                yield kind, "false"
                continue
            if fits(disputed[kind] if address else [GAP, *disputed[kind]], theirs):
                del disputed[kind]
                yield kind, "better"


def describe(addresses):
    def name(address):
        symbol = gdb.execute(f"info symbol {address - 1}", to_string=True).split(" in section")[0]
        return f"{address:x}" if symbol.startswith("No ") else symbol[-60:]

    return ", ".join("[gap]" if address is GAP else name(address) for address in addresses[:40])


def judge(name, program, tid, ours, counts):
    thread = next(thread for thread in gdb.selected_inferior().threads() if thread.ptid[1] == tid)
    thread.switch()
    theirs = gdb_callers()
    disputed = {kind: stack for kind, stack in ours.items() if not fits(stack, theirs)}
    verdicts = {kind: "unsure" if kind in disputed else "same" for kind in ours}
    where = f"{name} in {describe([gdb.newest_frame().pc() + 1])}"
    heading = f"{where}\n  gdb: {describe(theirs)}"
    texts = {kind: f"{heading}\n  {kind}: {describe(ours[kind])}" for kind in disputed}
    exits = [gdb.Breakpoint(function, internal=True) for function in EXITS if disputed]
    try:
        for point in exits:
            point.thread = thread.num
        for kind, verdict in arbitrate(program, thread, disputed, exits):
            verdicts[kind] = verdict
    except (gdb.error, RuntimeError) as error:
        print(error)  # most likely, the program has ended
    for point in exits:
        point.delete()
    for kind, verdict in verdicts.items():
        counts[kind, "marked" if verdict in ("same", "better") and GAP in ours[kind] else verdict] += 1
        if verdict == "false" or (verdict == "unsure" and "WPROF_VERBOSE" in os.environ):
            print(f"{verdict}: {texts[kind]}", file=out)


def compare(name, command):
    counts, stops, starts = collections.Counter(), 0, 0
    while stops < STOPS and starts < 2 * STOPS:
        program, starts = Program(command), starts + 1
        try:
            gdb.execute("file")  # or gdb would mix in the symbols of the last program
            time.sleep(0.3)
            while stops < STOPS and (tids := program.stop()):
                tid = choose_thread(tids)
                stacks = wprof_stacks(program.pid, tid)
                gdb.execute(f"attach {program.pid}")
                program.send(signal.SIGCONT)
                judge(name, program, tid, stacks, counts)
                stops += 1
                if gdb.selected_inferior().pid:
                    gdb.execute("detach")
                time.sleep(random.uniform(0.02, 0.2))
        finally:
            program.end()
    return counts


def print_row(name, counts):
    cells = [" ".join(f"{counts[kind, verdict]:6}" for verdict in VERDICTS) for kind in KINDS]
    print(f"{name:10}", *cells, sep=" |", file=out)


def main():
    for setting in ("confirm off", "auto-load off", "debuginfod enabled off"):
        gdb.execute(f"set {setting}")
    gdb.execute("set backtrace past-main on")
    gdb.execute("set backtrace past-entry on")
    gdb.execute("handle all nostop noprint pass")
    gdb.execute("handle SIGSTOP nopass")
    gdb.execute("handle SIGUSR1 stop nopass")
    print(" " * 10, *(f" {kind:33}" for kind in KINDS), sep=" |", file=out)
    print(" " * 10, *[" ".join(f"{verdict:>6}" for verdict in VERDICTS)] * len(KINDS), sep=" |", file=out)
    total = collections.Counter()
    for line in open("programs.txt"):
        name, command = line.strip().split(None, 1)
        counts = compare(name, command)
        print_row(name, counts)
        total += counts
    print_row("total", total)
    return sum(total[kind, "false"] for kind in KINDS)


try:
    false_count = main()
    print(f"{false_count} stacks were false")
except Exception as error:  # gdb would exit with status 0
    false_count = 1
    print(repr(error))
gdb.execute(f"quit {min(false_count, 1)}")
