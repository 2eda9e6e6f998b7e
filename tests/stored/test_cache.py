import shutil
from contextlib import aclosing
from pathlib import Path

from sightjudge.engines.base import EngineSettings, Runtime
from sightjudge.engines.build import open_engine
from sightjudge.engines.cache import cache_dir
from sightjudge.records import Image, Reply, Request, Sampling, Token, Usage

SETTINGS = EngineSettings(
    model="vllm:m", base_url="http://127.0.0.1:9/v1", extra_body={"seed": 1}, max_pixels=99
)
REQUEST = Request(
    parts=(Image(b"the bytes of an image", "a.png"), "Très bien?"),
    sampling=Sampling(temperature=0, top_p=0.9, max_tokens=8),
    answers=("4", "5"),
    probabilities="wanted",
    repeat=1,
)
REPLY = Reply(
    text="4",
    tokens=(Token("4", (("4", -0.25), ("5", -1.5))),),
    reasoning="Hmm.",
    usage=Usage(cache_hits=1),
    notes=("image scaled down",),
)


async def test_a_version_1_cache_still_answers_the_request_that_filled_it():
    shutil.copy(Path(__file__).parent / "v1" / "cache.sqlite", cache_dir() / "replies.sqlite")
    async with aclosing(open_engine(SETTINGS, Runtime(max_calls=0))) as engine:
        assert await engine(REQUEST) == REPLY
