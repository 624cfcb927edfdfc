# SPDX-License-Identifier: GPL-3.0-or-later
"""An event loop in which a coroutine calls time.sleep."""
import asyncio
import time


async def main():
    print("ready", flush=True)
    while True:
        for _ in range(30):
            await asyncio.sleep(0.01)
        time.sleep(0.4)


asyncio.run(main())
