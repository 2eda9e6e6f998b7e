"""Runs as real processes, which are killed, interrupted or starved of disk."""

import asyncio
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
from support.chat_server import error
from support.desk import Desk, fair, number, worth

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


@contextmanager
def started(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def stalled(desk, after):
    """A run that has stored `after` verdicts, and waits for a reply that never comes."""
    waiting = threading.Event()

    async def script(call):
        if call.number >= after:
            waiting.set()
            await asyncio.sleep(600)
        return fair(call)

    desk.server.script = script
    with started(desk.command_line("--no-cache", "--concurrency", 1)) as process:
        assert waiting.wait(60)
        desk.server.script = fair
        yield process


@pytest.mark.parametrize(
    ("task", "flags"), [("score", []), ("score", ["--no-cache"]), ("compare", ["--no-cache"])]
)
def test_three_kills_while_a_fifth_of_first_calls_fail_lose_only_the_calls_in_flight(
    desk, task, flags
):
    rows, concurrency = 120, 8
    calls_a_row = 1 if task == "score" else 2
    row = desk.row if task == "score" else lambda n: desk.contest(n, worth(n), 3)
    desk.write([row(n) for n in range(rows)])
    asked, paid = set(), Counter()

    async def script(call):
        if call.text not in asked and number(call) % 5 == 0:
            asked.add(call.text)
            return error(503, headers={"Retry-After": "0.01"})
        paid[call.text] += 1
        if paid.total() == kill_at:
            process.kill()
        await asyncio.sleep(0.002 * (call.number % 4))
        return fair(call)

    desk.server.script = script
    command = desk.command_line("--concurrency", concurrency, *flags, task=task)
    repeats = []
    for is_killed in (True, True, True, False):
        kill_at = paid.total() + 25 * calls_a_row if is_killed else None
        with started(command) as process:
            _, messages = process.communicate(timeout=120)
        assert (process.returncode != 0) == is_killed, messages
        repeats.append(paid.total() - len(paid))

    assert len(asked) == rows * calls_a_row // 5
    assert len(paid) == rows * calls_a_row
    assert all(count <= kills * concurrency for kills, count in enumerate(repeats)), repeats
    if task == "score":
        assert desk.scores() == [worth(n) for n in range(rows)]
    else:
        assert [row["winner"] for row in desk.export()] == ["B", "B", "tie", "A", "A"] * (rows // 5)


@posix_only
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_cleanly_and_the_same_command_resumes_it(desk, sent):
    desk.write(6)
    with stalled(desk, after=2) as process:
        process.send_signal(sent)
        _, messages = process.communicate(timeout=60)
    assert process.returncode == 3
    assert messages.strip().endswith(b"Run the same command to go on.")
    assert b"Traceback" not in messages
    assert len(desk.run().calls) == 4
    assert desk.scores() == [1, 2, 3, 4, 5, 1]


def test_a_running_folder_can_be_read_but_not_taken_by_a_second_process(desk):
    desk.write(4)
    with stalled(desk, after=2):
        second = desk.run()
        assert desk.scores() == [1, 2]
    assert (second.exit_code, second.calls) == (2, [])
    assert "Another process" in second.stderr


@posix_only
@pytest.mark.parametrize("room", [3_000, 40_000], ids=["while indexing", "while judging"])
def test_a_full_disk_stops_the_run_and_the_same_command_resumes_it(desk, room):
    desk.write(20)
    desk.server.script = lambda call: "So much to say. " * 200 + fair(call)
    limited = (
        f"import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room})); "
        "runpy.run_module('sightjudge', run_name='__main__')"
    )
    arguments = desk.arguments("--no-cache", "--concurrency", 2)
    full = subprocess.run([sys.executable, "-B", "-c", limited, *arguments], capture_output=True)
    assert full.returncode == 3
    assert b"Make room" in full.stderr
    assert b"Traceback" not in full.stderr
    assert bool(desk.server.calls) == (room > 3_000)
    assert desk.run().exit_code == 0
    assert len(desk.server.calls) <= 20 + 2
    assert desk.scores() == [worth(n) for n in range(20)]
