"""The scripted server of the hosted benchmarks: `python hosted_server.py SECONDS_A_REPLY`.

It prints its port. It does not parse requests, so that it is never what is being measured. Its
replies have no log-probabilities, which take a client longer to read than all else in a call.
`GET /counts` gives the calls since the last such request, and how many of them held an image.
"""

import asyncio
import json
import sys
from collections import Counter

from aiohttp import web

FEEDBACK = (
    "Feedback: The response names the main subject and its setting, and the image supports both. "
    "It leaves out one visible detail, so it is accurate but not complete. [RESULT] 4"
)
GEVAL = json.dumps({"reason": FEEDBACK, "score": 8})


def completion(text: str) -> bytes:
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 900, "completion_tokens": 40, "total_tokens": 940}
    about = {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted"}
    return json.dumps({**about, "choices": [choice], "usage": usage}).encode()


async def serve(delay: float) -> None:
    counts: Counter[str] = Counter()
    replies = {"plain": completion(FEEDBACK), "json": completion(GEVAL)}

    async def chat(request: web.Request) -> web.Response:
        body = await request.read()
        counts.update(calls=1, images=b"data:image/jpeg;base64," in body)
        await asyncio.sleep(delay)
        return web.Response(
            body=replies[request.match_info["form"]], content_type="application/json"
        )

    async def report(request: web.Request) -> web.Response:
        response = web.json_response({name: int(counts[name]) for name in ("calls", "images")})
        counts.clear()
        return response

    app = web.Application(client_max_size=2**24)
    app.add_routes([web.post("/{form}/chat/completions", chat), web.get("/counts", report)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
