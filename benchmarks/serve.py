"""Loads `sightjudge serve` with 200 clients on loopback. Run: python benchmarks/serve.py [SECONDS]

The judge is a scripted server that repeats each request's number, so a verdict that reached the
wrong caller would show. The exit status is 1 if any did, or if any reply was not a 200 or a 429.
"""

import asyncio
import base64
import io
import itertools
import random
import re
import sys
import tempfile
import time
from collections import Counter, deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import aiohttp
import PIL.Image
import psutil
from support.chat_server import Answer, Call, ChatServer, completion
from support.web import server_process

CLIENTS, SECONDS_A_REPLY, SAMPLES = 200, 0.05, 10


def echo(call: Call) -> Answer:
    number = re.findall(r"request (\d+)", call.text)[0]
    return completion(f"About request {number}. [RESULT] 4").after(SECONDS_A_REPLY)


def noise_jpeg() -> bytes:
    buffer = io.BytesIO()
    PIL.Image.frombytes("RGB", (400, 400), random.Random(0).randbytes(480_000)).save(buffer, "jpeg")
    return buffer.getvalue()


async def load(url: str, server: psutil.Process, seconds: float) -> Counter[str]:
    replies: Counter[str] = Counter()
    numbers, end, jpeg = itertools.count(), time.monotonic() + seconds, noise_jpeg()

    async def client(session: aiohttp.ClientSession) -> None:
        while time.monotonic() < end:
            number = next(numbers)
            # Bytes after a JPEG's end make each picture new to every cache.
            image = base64.b64encode(jpeg + b"%d\xff\xd9" % number).decode()
            body = {
                "image": f"data:image/jpeg;base64,{image}",
                "instruction": "Describe it.",
                "response": f"This is request {number}.",
            }
            async with session.post("/v1/score", json=body) as reply:
                answer = await reply.json()
            if reply.status == 429:
                replies["429"] += 1
                await asyncio.sleep(int(reply.headers["Retry-After"]))
            else:
                own = answer.get("feedback") == f"About request {number}."
                replies["own verdict" if own else "wrong"] += 1

    async def watch() -> None:
        for _ in range(SAMPLES):
            await asyncio.sleep(seconds / SAMPLES)
            print(f"{replies.total():7,} requests  {server.memory_info().rss / 1e6:5.0f} MB")

    print(f"{CLIENTS} clients for {seconds:g} s, each request with a {len(jpeg) // 1000} KB JPEG")
    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(watch(), *(client(session) for _ in range(CLIENTS)))
    return replies


def main(seconds: float) -> int:
    with ChatServer(echo) as judge, tempfile.TemporaryDirectory() as cache:
        judge.calls = deque(maxlen=1)
        flags = ["--judge", "openai:scripted", "--base-url", judge.url]
        with server_process("serve", *flags, SIGHTJUDGE_CACHE_DIR=cache) as server:
            replies = asyncio.run(load(server.url, psutil.Process(server.pid), seconds))
    print(", ".join(f"{kind}: {replies[kind]:,}" for kind in ("own verdict", "429", "wrong")))
    return int(replies["wrong"] > 0 or replies["own verdict"] == 0)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if len(sys.argv) > 1 else 60))
