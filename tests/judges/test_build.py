"""Whole judges, against a server on loopback."""

import json
from pathlib import Path

import pytest
from support.chat_server import ChatServer, error, in_turn, weighed
from support.judging import make_case

from sightjudge.judges.build import open_judge, planned_requests
from sightjudge.judges.spec import JudgeOptions, describe_judge

EXAMPLES = Path(__file__).parents[2] / "examples"


async def judge_once(server, case):
    spec = describe_judge(JudgeOptions(judge=("openai:m",), base_url=server.url), case.task)
    async with open_judge(spec) as judge:
        return await judge(case)


async def test_an_unreadable_reply_is_asked_for_again_and_the_good_one_is_cached():
    with ChatServer(in_turn("Hmm.", "Fine. [RESULT] 4")) as server:
        verdict = await judge_once(server, make_case())
        again = await judge_once(server, make_case())
    assert [reply.text for reply in verdict.replies] == ["Hmm.", "Fine. [RESULT] 4"]
    assert (verdict.score, again.score, len(server.calls)) == (4, 4, 2)


async def test_an_empty_reply_is_asked_for_again():
    with ChatServer(in_turn("", "Fine. [RESULT] 4")) as server:
        assert (await judge_once(server, make_case())).score == 4


async def test_a_failed_case_gets_two_real_tries_again_in_the_next_run():
    with ChatServer(in_turn("Hmm.", "Well.", "Er.", "[RESULT] 2")) as server:
        failure = await judge_once(server, make_case())
        assert (failure.reason, len(server.calls)) == ("unreadable", 2)
        assert [reply.text for reply in failure.replies] == ["Hmm.", "Well."]
        assert (await judge_once(server, make_case())).score == 2


async def test_a_failure_of_the_engine_is_passed_on_without_asking_again():
    with ChatServer(lambda call: error(400, code="context_length_exceeded")) as server:
        assert (await judge_once(server, make_case())).reason == "context_overflow"
    assert len(server.calls) == 1


async def test_the_planned_requests_are_those_that_are_sent():
    with ChatServer(lambda call: "[RESULT] B, A, C") as server:
        options = JudgeOptions(judge=("openai:a", "openai:b"), base_url=server.url, repeats=2)
        spec, case = describe_judge(options, "rank"), make_case("rank")
        async with open_judge(spec) as judge:
            await judge(case)
    planned = ["".join(request.parts) for request in planned_requests(spec, case)]
    assert sorted(planned) == sorted(call.text for call in server.calls)
    assert len(planned) == 2 * 2 * 3


def exported(cli, task, name, out, *flags):
    result = cli(task, EXAMPLES / name, "--out", out, *flags)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in cli("export", out).stdout.splitlines()]


def test_a_jury_on_two_servers_is_made_on_the_command_line(cli, tmp_path):
    with ChatServer(lambda call: "[[2]]") as harsh, ChatServer(lambda call: "[[5]]") as kind:
        flags = ["--judge", "vllm:a", "--base-url", harsh.url]
        flags += ["--judge", "openai:b", "--base-url", kind.url]
        rows = exported(cli, "score", "answers.jsonl", tmp_path / "run", *flags)
    assert {row["expected"] for row in rows} == {3.5}
    assert {call.body["model"] for call in harsh.calls} == {"a"}


def test_a_cascade_on_the_command_line_pays_only_for_the_uncertain_cases(cli, tmp_path):
    def script(call):
        if call.body["model"] == "costly":
            return "1"
        return weighed({"4": 0.6, "3": 0.4} if "Fish" in call.text else {"4": 0.95, "3": 0.05})

    with ChatServer(script) as server:
        flags = ["--judge", "openai:cheap", "--escalate-to", "openai:costly"]
        flags += ["--base-url", server.url, "--protocol", "direct"]
        rows = exported(cli, "score", "answers.jsonl", tmp_path / "run", *flags)
    assert {(row["score"], "Fish" in row["response"]) for row in rows} == {(1, True), (4, False)}


@pytest.mark.parametrize(
    "flags",
    [("--extra-body", "[1]"), ("--header", "secret"), ("--price", "1"), ("--max-cost", "1")],
)
def test_a_malformed_flag_is_refused_by_name(cli, tmp_path, flags):
    result = cli("score", EXAMPLES / "answers.jsonl", "--out", tmp_path / "run", *flags)
    assert result.exit_code == 2
    assert flags[0] in result.stderr
    assert "secret" not in result.stderr
