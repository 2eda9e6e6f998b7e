"""`--ray` and `JudgeBatch` on one real cluster of two nodes. Each run starts its own workers."""

import asyncio
import json
import socket
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil
import pytest
from support.chat_server import completion, error
from support.desk import Desk, fair, number, png, worth
from support.ray_cluster import two_nodes

import sightjudge
from sightjudge.engines.base import Runtime
from sightjudge.judges.spec import JudgeOptions, describe_judge

ray = pytest.importorskip("ray")

from sightjudge.integrations.ray_cluster import plan_posts  # noqa: E402
from sightjudge.integrations.ray_worker import Worker  # noqa: E402

KEY, HEADER = "sk-only-the-driver-has-this", "a-header-that-is-a-secret"


@pytest.fixture(scope="module")
def cluster():
    with two_nodes() as (cluster, folder):
        cluster.logs = Path(folder)
        yield cluster
        ray.shutdown()


@pytest.fixture
def desk(tmp_path):
    with Desk(tmp_path) as desk:
        yield desk


def workers(cluster):
    """The processes of our workers, among the descendants of this cluster's nodes."""
    raylets = [node.all_processes["raylet"][0].process.pid for node in cluster.list_all_nodes()]
    children = [child for pid in raylets for child in psutil.Process(pid).children(recursive=True)]
    return [child for child in children if "ray::Worker" in " ".join(child.cmdline())]


def held_until(count, then=fair):
    """A script that answers nothing until `count` calls are in flight, so no worker is left out."""
    full = asyncio.Event()

    async def script(call):
        if call.number + 1 >= count:
            full.set()
        await asyncio.wait_for(full.wait(), 120)
        return completion(then(call)).after(0.01)

    return script


def test_two_nodes_give_one_process_s_verdicts_within_its_limits(cluster, desk, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    desk.write([desk.contest(n, n % 5, 2, picture=n % 4) for n in range(24)])
    desk.server.script = held_until(5)
    flags = ["--concurrency", 5, "--header", f"X-Team: {HEADER}"]
    result = desk.run("--ray", cluster.address, *flags, task="compare")
    assert result.exit_code == 0, result.stderr
    assert desk.server.most_in_flight == 5
    assert len(result.calls) == 48
    assert "48 calls" in result.stdout + result.stderr

    sent = {(call.headers["Authorization"], call.headers["X-Team"]) for call in result.calls}
    assert sent == {(f"Bearer {KEY}", HEADER)}
    files = [path for folder in (cluster.logs, desk.out) for path in folder.rglob("*")]
    written = b"".join(path.read_bytes() for path in files if path.is_file())
    assert b"Worker" in written
    assert KEY.encode() not in written
    assert HEADER.encode() not in written

    on_ray = desk.export()
    assert not desk.run("--ray", cluster.address, task="compare").calls
    desk.out = desk.folder / "alone"
    desk.run(task="compare")
    assert on_ray == desk.export()


def test_an_image_s_cases_go_to_one_worker_which_needs_no_file(cluster, desk):
    desk.write([desk.row(n, picture=n % 2) for n in range(12)])
    busy, most_busy = defaultdict(int), []
    answer = held_until(2)

    async def script(call):
        picture = number(call) % 2
        busy[picture] += 1
        most_busy.append(busy[picture])
        reply = await answer(call)
        (desk.folder / f"{picture}.png").unlink(missing_ok=True)
        busy[picture] -= 1
        return reply

    desk.server.script = script
    result = desk.run("--ray", cluster.address, "--concurrency", 2)
    assert desk.scores() == [worth(n) for n in range(12)]
    assert all(call.images == [png(number(call) % 2)] for call in result.calls)
    # Each worker has one call in flight, so two at once about a picture would be two workers'.
    assert max(most_busy) == 1


def test_killing_a_worker_loses_and_duplicates_nothing(cluster, desk):
    desk.write([desk.row(n, picture=n // 5) for n in range(40)])

    def fair_with_a_kill(call):
        if call.number == 10:
            workers(cluster)[0].kill()
        return fair(call)

    desk.server.script = held_until(4, fair_with_a_kill)
    result = desk.run("--ray", cluster.address, "--concurrency", 4)
    assert result.exit_code == 0, result.stderr
    assert desk.scores() == [worth(n) for n in range(40)]
    lines = (desk.out / "verdicts.jsonl").read_text(encoding="utf-8").splitlines()
    assert len([line for line in lines if "key" in json.loads(line)]) == 40
    assert 40 <= len(result.calls) <= 42


def test_workers_share_one_budget_and_the_run_resumes_without_ray(cluster, desk):
    desk.write(20)
    desk.server.script = held_until(4)
    stopped = desk.run("--ray", cluster.address, "--concurrency", 4, "--max-calls", 9)
    assert (stopped.exit_code, len(stopped.calls)) == (3, 9)
    assert "Stopped: --max-calls 9 is reached" in stopped.stderr
    assert len(desk.run().calls) == 11
    assert desk.scores() == [worth(n) for n in range(20)]


def test_max_cost_counts_the_tokens_of_workers(cluster, desk):
    desk.write(20)
    flags = ["--concurrency", 1, "--price", "10000,0", "--max-cost", 3]  # 1 a call
    stopped = desk.run("--ray", cluster.address, *flags)
    assert (stopped.exit_code, len(stopped.calls)) == (3, 3)


def test_a_stop_in_a_worker_stops_the_run_with_its_message(cluster, desk):
    desk.write(20)
    desk.server.script = lambda call: error(401, "Incorrect API key")
    result = desk.run("--ray", cluster.address, "--concurrency", 1)
    assert (result.exit_code, len(result.calls)) == (3, 1)
    assert "Incorrect API key" in result.stderr
    assert "Traceback" not in result.stderr


def test_an_embedded_model_gives_the_same_verdicts_on_a_worker(cluster, desk, cli):
    tiny_models = pytest.importorskip("support.tiny_models")
    model = tiny_models.save_tiny_model("smolvlm", desk.folder / "model")
    desk.write([desk.row(n, picture=n // 2) for n in range(4)])
    expected = []
    for flags in (["--ray", cluster.address, "--concurrency", 1], []):
        desk.out = desk.folder / f"run{len(flags)}"
        cli("score", desk.table, "--out", desk.out, "--judge", model, "--no-cache", *flags)
        expected.append([row["expected"] for row in desk.export()])
    assert len(set(expected[0]) - {None}) == 4
    assert expected[0] == pytest.approx(expected[1], abs=1e-3)


async def test_a_worker_refuses_another_model_at_the_same_path(tmp_path):
    (tmp_path / "config.json").write_text("{}", encoding="utf-8")
    spec = describe_judge(JudgeOptions(judge=(str(tmp_path),)), "score")
    (tmp_path / "config.json").write_text('{"other": 1}', encoding="utf-8")
    with pytest.raises(sightjudge.RunStopped, match="missing or different on a Ray node"):
        await Worker().open(spec, Runtime(), {}, None)


def test_a_wrong_address_is_refused_by_its_cause(desk):
    desk.write(1)
    assert "is not an address" in desk.run("--ray", "second.jsonl").stderr
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = desk.run("--ray", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert result.exit_code == 3
    assert "No Ray cluster answers" in result.stderr


@pytest.mark.parametrize(
    ("nodes", "models", "concurrency", "needs", "shares"),
    [
        ([{"CPU": 8}] * 3, ["openai:m"], None, {"num_cpus": 1}, [5, 5, 6]),
        ([{"CPU": 8}] * 3, ["openai:m"], 2, {"num_cpus": 1}, [1, 1]),
        ([{"CPU": 8}], ["openai:m"], 130, {"num_cpus": 1}, [43, 43, 44]),
        ([{}, {"CPU": 16}, {"CPU": 8}], ["default"], None, {"num_cpus": 8}, [None] * 3),
        ([{"CPU": 8, "GPU": 2}], ["default"], None, {"num_cpus": 1, "num_gpus": 1}, [None] * 2),
        ([{"CPU": 2}] * 2, ["default", "openai:m"], None, {"num_cpus": 2}, [8, 8]),
    ],
)
def test_workers_fit_the_cluster_and_share_the_limit(nodes, models, concurrency, needs, shares):
    posts = plan_posts(nodes, models, concurrency)
    assert [(post.needs, post.concurrency) for post in posts] == [(needs, each) for each in shares]


def test_map_batches_adds_typed_verdicts_to_each_row(cluster, desk):
    ray.init(cluster.address, log_to_driver=False)
    rows = [desk.row(n, score="theirs") for n in range(6)]
    rows = [{"answer": row.pop("response"), **row} for row in rows]
    rows[0]["image"] = rows[1]["image"] = "missing.png"
    options = {"image_root": desk.folder, "columns": {"response": "answer"}, "cache": False}
    judged = ray.data.from_items(rows, override_num_blocks=1).map_batches(
        sightjudge.JudgeBatch,
        fn_constructor_kwargs=desk.judge | options,
        batch_size=2,
        compute=ray.data.ActorPoolStrategy(size=1),
    )
    found = sorted(judged.take_all(), key=lambda row: row["id"])
    assert [row["score"] for row in found] == [None, None, 3, 4, 5, 1]
    assert found[0]["error"].startswith('bad_image: image "missing.png"')
    assert (found[2]["status"], found[2]["input_score"]) == ("ok", "theirs")


async def test_a_batch_may_hold_pixels_and_lists_of_responses(desk):
    responses = np.array([["It is worth 1", "It is worth 4", "It is worth 2"]], dtype=object)
    batch = {"image": np.zeros((1, 16, 16, 3), np.uint8), "instruction": np.array(["Hi"])}
    batch["responses"] = responses
    table = await sightjudge.JudgeBatch(**desk.judge, task="rank")(batch)
    assert table["ranking"].to_pylist() == ["BCA"]
    assert str(table.schema.field("error").type) == "string"
    assert len(desk.server.calls[0].images) == 1
    with pytest.raises(sightjudge.InputError, match="Each row must be one case"):
        await sightjudge.JudgeBatch(**desk.judge)(batch)
