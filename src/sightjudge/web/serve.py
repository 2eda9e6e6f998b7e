"""A judge over HTTP."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import get_args

from aiohttp import web

from sightjudge.judges.base import Judge
from sightjudge.records import Failure, Rubric, Task
from sightjudge.runs.export import verdict_fields
from sightjudge.web.bodies import case_from_body, image_field
from sightjudge.web.openapi import describe_api
from sightjudge.web.replies import Refusal, read_object

PUBLIC_PATHS = ("/health",)


class JudgeServer:
    """Judges `concurrency` cases at once, lets `queue` more wait, and turns the rest away.

    Every caller awaits the one judge, so an embedded engine batches their requests together.
    """

    def __init__(
        self, judge: Judge, *, concurrency: int, queue: int, rubrics: Sequence[Rubric] = ()
    ) -> None:
        self._judge, self._rubrics = judge, rubrics
        self._slots = asyncio.Semaphore(concurrency)
        self._capacity = concurrency + queue
        self._held = 0

    def application(self, max_body: int) -> web.Application:
        app = web.Application(client_max_size=max_body)
        app.router.add_get("/health", self._health)
        app.router.add_get("/openapi.json", self._openapi)
        for task in get_args(Task):
            app.router.add_post(f"/v1/{task}", partial(self._admit, task))
        return app

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok", "held": self._held, "capacity": self._capacity})

    async def _openapi(self, _: web.Request) -> web.Response:
        return web.json_response(describe_api())

    async def _admit(self, task: Task, request: web.Request) -> web.Response:
        """Decides before reading the body, so memory is bounded however many callers come."""
        if self._held >= self._capacity:
            raise Refusal(429, "The queue is full. Try again.", headers={"Retry-After": "1"})
        self._held += 1
        try:
            return await self._answer(task, request)
        finally:
            self._held -= 1

    async def _answer(self, task: Task, request: web.Request) -> web.Response:
        body = await read_object(request)
        case = case_from_body(body, task, self._rubrics)
        async with self._slots:
            if request.transport is None:
                raise Refusal(408, "The caller hung up while waiting.")
            outcome = await self._judge(case)
        if isinstance(outcome, Failure) and outcome.reason == "bad_image":
            raise Refusal(400, outcome.message, field=image_field(body))
        names = {"id": body.get("id"), "rubric": case.rubric.name}
        return web.json_response(names | verdict_fields(outcome, task))
