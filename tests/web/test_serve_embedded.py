import asyncio

import aiohttp
from support.tiny_models import save_tiny_model
from support.web import picture

from sightjudge.engines.embedded.batches import Batches
from sightjudge.judges.build import open_judge
from sightjudge.judges.options import JudgeOptions
from sightjudge.judges.spec import describe_judge
from sightjudge.web.guard import Address
from sightjudge.web.listen import listening
from sightjudge.web.serve import JudgeServer


async def test_concurrent_callers_share_the_embedded_models_batches(tmp_path, monkeypatch):
    batches, answer_next = [], Batches.answer_next
    monkeypatch.setattr(Batches, "answer_next", lambda *both: batches.append(answer_next(*both)))
    model = save_tiny_model("llava", tmp_path / "model")
    spec = describe_judge(JudgeOptions(judge=(str(model),), protocol="probe"), None)
    case = {"image": picture(), "instruction": "What is shown?"}

    async with open_judge(spec) as judge:
        app = JudgeServer(judge, concurrency=judge.concurrency, queue=0).application(100_000)
        async with listening(app, Address(), ()) as url, aiohttp.ClientSession(url) as client:
            calls = [client.post("/v1/score", json=case | {"response": f"{n}."}) for n in range(12)]
            answers = [await reply.json() for reply in await asyncio.gather(*calls)]

    assert [answer["status"] for answer in answers] == ["ok"] * 12
    assert 0 < len(batches) <= 6
