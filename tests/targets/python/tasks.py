# SPDX-License-Identifier: GPL-3.0-or-later
"""Suspended asyncio tasks, with as many in `fetch` as the argument says.

With "busy", one more computes.  With "threaded", the event loop has a thread of its own.
"""
import asyncio
import sys
import threading


async def fetch():
    await asyncio.sleep(3600)


async def handle():
    await fetch()


async def consume():
    await asyncio.Queue().get()


async def produce():
    yield await asyncio.Event().wait()


async def stream():
    async for _ in produce():
        pass


async def in_python():
    await asyncio.sleep(3600)


async def finish():
    pass


async def compute():
    while True:
        sum(range(100000))
        await asyncio.sleep(0)


async def main():
    tasks = [asyncio.create_task(handle()) for _ in range(int(sys.argv[1]))]
    tasks += map(asyncio.create_task, [consume(), stream(), finish()])
    tasks.append(asyncio.tasks._PyTask(in_python()))
    if "busy" in sys.argv:
        tasks.append(asyncio.create_task(compute()))
    asyncio.get_running_loop().call_soon(lambda: print("ready", flush=True))
    await asyncio.Future()


if "threaded" in sys.argv:
    threading.Thread(target=asyncio.run, args=[main()], name="loop").start()
else:
    asyncio.run(main())
