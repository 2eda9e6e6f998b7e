"""A judge's description: a tree of plain JSON that holds all that can change a verdict.

Every node has a `kind`. A `model` is a leaf, with its `engine` settings and its `protocol`. The
others (`orders`, `repeats`, `jury`, `cascade`, `calibrated`) wrap their `members`.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sightjudge.judges.leaf import base_urls, describe_model
from sightjudge.judges.options import DEFAULT_ESCALATE_BELOW, JudgeOptions
from sightjudge.judges.trained import DEFAULT_JUDGE, FIRST_DEFAULT
from sightjudge.records import InputError, Task

__all__ = [
    "JudgeOptions",
    "JudgeSpec",
    "describe_judge",
    "judge_caveats",
    "judge_label",
    "keeping_default",
    "leaves",
    "migrated",
    "spec_differences",
    "without_calibration",
    "without_orders",
]

JudgeSpec = dict[str, Any]

_UNCOMPARED = ("caveats", "prompt_hashes")
_TOO_LONG_TO_SHOW = {
    "prompts": "the prompt (template)",
    "mapping": "the model's score mapping",
    "heads": "the judge's heads",
    "identity": "the model's weights",
    "calibration": "the calibration",
    "members": "the judge",
}


def describe_judge(options: JudgeOptions, task: Task | None) -> JudgeSpec:
    """The judge that `options` ask for. With no `task`, one that can do all three."""
    if options.calibration is not None:
        options = keeping_default(options, _calibrated_judge(options))
    names = list(options.judge or [DEFAULT_JUDGE])
    if options.escalate_to is not None:
        names.append(options.escalate_to)
    models = [
        describe_model(name, url, options, task)
        for name, url in zip(names, base_urls(names, options.base_url), strict=True)
    ]
    if options.repeats > 1 and all(_probes(model) for model in models):
        raise InputError(
            "The probe protocol gives the same verdict every time. "
            "Leave out --repeats, or use a larger judge with --protocol feedback."
        )
    members = [_wrapped(model, options, task) for model in models]
    costly = members.pop() if options.escalate_to is not None else None
    spec = members[0] if len(members) == 1 else {"kind": "jury", "members": members}
    if costly is not None:
        below = DEFAULT_ESCALATE_BELOW if options.escalate_below is None else options.escalate_below
        spec = {"kind": "cascade", "escalate_below": below, "members": [spec, costly]}
    if options.calibration is not None:
        spec = _calibrated(spec, options, task)
    try:
        stored: JudgeSpec = json.loads(json.dumps(spec))
    except (TypeError, ValueError) as error:
        raise InputError(f"The judge's settings must be JSON values: {error}.") from None
    return stored


def migrated(spec: JudgeSpec) -> JudgeSpec:
    """A stored description in today's terms: a `default` that has no heads is the first one."""
    if spec["kind"] != "model":
        return {**spec, "members": [migrated(member) for member in spec["members"]]}
    if spec["engine"]["model"] != DEFAULT_JUDGE or "heads" in spec["protocol"]:
        return spec
    return {**spec, "engine": {**spec["engine"], "model": FIRST_DEFAULT}}


def keeping_default(options: JudgeOptions, stored: JudgeSpec | None) -> JudgeOptions:
    """Takes `default` to mean the first default judge, where a stored run or calibration has it."""
    if not stored or all(leaf["engine"]["model"] != FIRST_DEFAULT for leaf in leaves(stored)):
        return options
    if any(leaf["engine"]["model"] == DEFAULT_JUDGE for leaf in leaves(stored)):
        return options
    meant = {DEFAULT_JUDGE: FIRST_DEFAULT}
    return replace(
        options,
        judge=tuple(meant.get(name, name) for name in options.judge or [DEFAULT_JUDGE]),
        escalate_to=options.escalate_to and meant.get(options.escalate_to, options.escalate_to),
    )


def _calibrated_judge(options: JudgeOptions) -> JudgeSpec | None:
    from sightjudge.judges.calibration import Calibration

    judge = Calibration.load(Path(str(options.calibration))).judge
    return None if judge is None else migrated(dict(judge))


def _probes(model: JudgeSpec) -> bool:
    return bool(model["protocol"]["name"] == "probe")


def _wrapped(model: JudgeSpec, options: JudgeOptions, task: Task | None) -> JudgeSpec:
    if _probes(model):  # It weighs each response alone and samples nothing.
        return model
    spec = model
    if options.orders == "balanced" and task != "score":
        spec = {"kind": "orders", "members": [spec]}
    if options.repeats > 1:
        spec = {"kind": "repeats", "times": options.repeats, "members": [spec]}
    return spec


def _calibrated(spec: JudgeSpec, options: JudgeOptions, task: Task | None) -> JudgeSpec:
    from sightjudge.judges.calibration import Calibration

    if task not in ("score", None):
        raise InputError(f"A calibration maps scores, so it can't be used to {task}. Leave it out.")
    calibration = Calibration.load(Path(str(options.calibration)))
    if calibration.judge is not None:
        fitted = _scorer(migrated(dict(calibration.judge)))
        if differences := spec_differences(fitted, _scorer(spec)):
            raise InputError(
                f"{options.calibration} was fitted to another judge: {'; '.join(differences)}. "
                "Use that judge's settings, or run sightjudge calibrate on a run of this one."
            )
    return {"kind": "calibrated", "calibration": calibration.to_json(), "members": [spec]}


def _scorer(spec: JudgeSpec) -> JudgeSpec:
    """The part of a judge that decides its scores, so that one for all tasks can be compared."""
    spec = without_orders(spec)
    if spec["kind"] != "model":
        return {**spec, "members": [_scorer(member) for member in spec["members"]]}
    if _probes(spec):
        return spec
    prompts = {"score": spec["protocol"]["prompts"].get("score")}
    return {**spec, "protocol": {**spec["protocol"], "prompts": prompts}}


def leaves(spec: JudgeSpec) -> list[JudgeSpec]:
    """The `model` nodes, in the order that they were named."""
    return [node for node in _nodes(spec) if node["kind"] == "model"]


def _nodes(spec: JudgeSpec) -> Iterator[JudgeSpec]:
    yield spec
    for member in spec.get("members", ()):
        yield from _nodes(member)


def without_orders(spec: JudgeSpec) -> JudgeSpec:
    """The same judge, shown the responses once and in the case's order."""
    if spec["kind"] == "model":
        return spec
    members = [without_orders(member) for member in spec["members"]]
    return members[0] if spec["kind"] == "orders" else {**spec, "members": members}


def without_calibration(spec: JudgeSpec) -> JudgeSpec:
    """The same judge, with its own scores."""
    beneath: JudgeSpec = spec["members"][0] if spec["kind"] == "calibrated" else spec
    return beneath


def judge_label(spec: JudgeSpec) -> str:
    """A short name, such as `openai:gpt-6-luna (feedback) x3`."""
    if spec["kind"] == "model":
        return f"{spec['engine']['model']} ({spec['protocol']['name']})"
    labels = [judge_label(member) for member in spec["members"]]
    match spec["kind"]:
        case "repeats":
            return f"{labels[0]} x{spec['times']}"
        case "jury":
            return f"jury of {', '.join(labels)}"
        case "cascade":
            return f"{labels[0]}, then {labels[1]} when unsure"
        case "calibrated":
            return f"{labels[0]}, calibrated"
    return labels[0]


def judge_caveats(spec: JudgeSpec) -> list[str]:
    """What this judge can't do, in plain sentences for a summary."""
    return list(dict.fromkeys(caveat for leaf in leaves(spec) for caveat in leaf["caveats"]))


def spec_differences(old: JudgeSpec, new: JudgeSpec) -> list[str]:
    """A phrase for each setting that differs, such as `temperature was 0.0 and is now 0.7`."""
    before, after = _outline(old), _outline(new)
    found = [_change(name, before[name], after[name]) for name in before]
    if not any(found):
        found = list(_differences(old, new, ()))
    return list(dict.fromkeys(filter(None, found)))


def _outline(spec: JudgeSpec) -> dict[str, str]:
    """The choices that shape the tree. Where these differ, so do too many details to list."""
    nodes = list(_nodes(spec))
    kinds = {node["kind"] for node in nodes}
    return {
        "the judge": ", ".join(leaf["engine"]["model"] for leaf in leaves(spec)),
        "the protocol": ", ".join(leaf["protocol"]["name"] for leaf in leaves(spec)),
        "orders": "balanced" if "orders" in kinds else "one",
        "repeats": str(max(node.get("times", 1) for node in nodes)),
        "escalate_to": "set" if "cascade" in kinds else "not set",
        "calibration": "set" if "calibrated" in kinds else "not set",
    }


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            if key == "members" and len(old[key]) == len(new.get(key, ())):
                for pair in zip(old[key], new[key], strict=True):
                    yield from _differences(*pair, ())
            elif key not in _UNCOMPARED:
                yield from _differences(old.get(key), new.get(key), (*path, key))
    elif old != new:
        keys = [key for key in path if key not in ("engine", "protocol", "sampling")] or path
        if keys[0] in _TOO_LONG_TO_SHOW:
            yield f"{_TOO_LONG_TO_SHOW[keys[0]]} changed"
        else:
            yield _change(".".join(keys), old, new)


def _change(name: str, old: Any, new: Any) -> str:
    if old == new:
        return ""
    was, now = ("not set" if value is None else str(value) for value in (old, new))
    return f"{name} was {was} and is now {now}"
