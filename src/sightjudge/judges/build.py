"""From a judge's description to a judge."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sightjudge.engines.base import Engine, Runtime
from sightjudge.engines.budget import Budget
from sightjudge.engines.build import default_concurrency, is_hosted, open_engine
from sightjudge.judges.base import Judge
from sightjudge.judges.leaf import engine_settings
from sightjudge.judges.model import ModelJudge
from sightjudge.judges.orders import BalancedOrders, balanced_orders, reordered
from sightjudge.judges.panels import Cascade, Jury, Repeats
from sightjudge.judges.spec import JudgeSpec, leaves
from sightjudge.judges.together import all_of
from sightjudge.protocols.build import make_protocol
from sightjudge.records import Case, InputError, Outcome, Request

_USUAL_RUNTIME = Runtime()
_TEXT_THREAD = ThreadPoolExecutor(1, "sightjudge-text")
"""For the text models. It starts with its first task."""


class OpenJudge:
    """A judge with the engines beneath it. Use it in `async with`, or call `aclose`."""

    def __init__(self, spec: JudgeSpec, runtime: Runtime, budget: Budget) -> None:
        self.spec = spec
        self.budget = budget
        """The calls and money that all of its engines have used."""
        self.concurrency = max(
            _in_flight(leaf["engine"]["model"], runtime) for leaf in leaves(spec)
        )
        """How many cases to keep in flight."""
        self._runtime = runtime
        self._engines: list[Engine] = []
        self._judge = self._build(spec)

    async def __call__(self, case: Case) -> Outcome:
        return await self._judge(case)

    async def aclose(self) -> None:
        await all_of(engine.aclose() for engine in self._engines)

    async def __aenter__(self) -> "OpenJudge":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def _build(self, spec: JudgeSpec) -> Judge:
        members = [self._build(member) for member in spec.get("members", ())]
        match spec["kind"]:
            case "model":
                engine = open_engine(engine_settings(spec), self._runtime, self.budget)
                self._engines.append(engine)
                worker = _TEXT_THREAD if "heads" in spec["protocol"] else None
                return ModelJudge(make_protocol(spec["protocol"]), engine, worker)
            case "orders":
                return BalancedOrders(members[0])
            case "repeats":
                return Repeats(members[0], spec["times"])
            case "jury":
                return Jury(members)
            case "cascade":
                return Cascade(members[0], members[1], spec["escalate_below"])
            case "calibrated":
                from sightjudge.judges.calibration import Calibrated, Calibration

                return Calibrated(members[0], Calibration.from_json(spec["calibration"]))
        raise InputError(f"This judge has a part of kind {spec['kind']!r}. Upgrade sightjudge.")


def _in_flight(model: str, runtime: Runtime) -> int:
    """A hosted engine limits its own calls, and spare cases keep it busy while verdicts are
    written. They are safe only with the cache, which holds their replies through a kill."""
    calls = runtime.concurrency or default_concurrency(model)
    return 2 * calls if runtime.cache and is_hosted(model) else calls


def open_judge(
    spec: JudgeSpec, runtime: Runtime = _USUAL_RUNTIME, budget: Budget | None = None
) -> OpenJudge:
    """The judge of a description. Nothing is loaded or connected until the first case."""
    return OpenJudge(spec, runtime, budget or Budget(runtime))


def planned_requests(spec: JudgeSpec, case: Case) -> list[Request]:
    """What judging `case` would send, if every reply is readable and a cascade passes it on."""
    if spec["kind"] == "model":
        return list(make_protocol(spec["protocol"]).requests(case))
    cases = [case]
    if spec["kind"] == "orders":
        cases = [reordered(case, order) for order in balanced_orders(len(case.responses))]
    elif spec["kind"] == "repeats":
        cases = [replace(case, repeat=number) for number in range(spec["times"])]
    return [
        request
        for member in spec["members"]
        for each in cases
        for request in planned_requests(member, each)
    ]
