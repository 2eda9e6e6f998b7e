"""Trains the default judge, measures it, and puts it in the package. Run it again to resume.

    python scripts/default_judge "$SIGHTJUDGE_TEST_DATA" --out default-work

It learns from drawn pictures and from the `train` files of the human-rated data. It reads no `dev`
file. It needs an x86 CPU with VNNI, and about 10 GB of memory.
"""

import argparse
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from card import model_card
from fit import fit_judge
from sheets import LEFT_OUT, Response, all_sheets
from states import keep_states

from sightjudge.analysis.judged import as_judged
from sightjudge.inputs.cases import ReadOptions, read_items
from sightjudge.judges.spec import JudgeOptions, describe_judge
from sightjudge.judges.trained import CARD_FILE, DEFAULT_JUDGE, read_card, resolve_model
from sightjudge.runs.folder import Run
from sightjudge.runs.progress import show_progress
from sightjudge.runs.runner import run
from sightjudge.training.drawn.dataset import draw_dataset

_HELD_OUT_IMAGES = 100


def keep_all_states(sheets: dict[str, list[Response]], out: Path) -> dict[str, Path]:
    """With a process for each core."""
    paths = {name: out / "states" / f"{name}.pt" for name in sheets}
    todo = [name for name, path in paths.items() if not path.exists()]
    with (
        ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool,
        show_progress("Running the model", len(todo)) as advance,
    ):
        jobs = [pool.submit(keep_states, sheets[n], paths[n], out / "features") for n in todo]
        for job in as_completed(jobs):
            job.result()
            advance(False)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with flickr8k/ and chocolate/")
    parser.add_argument("--out", type=Path, required=True, help="a folder to work in")
    arguments = parser.parse_args()
    out, judge = arguments.out, arguments.out / "judge"
    for name in ("drawn", "states", "judge"):
        (out / name).mkdir(parents=True, exist_ok=True)
    sheets = all_sheets(arguments.data, out / "drawn")
    if read_card(str(judge)) is None:
        fit_judge(sheets, keep_all_states(sheets, out), judge)
    package = Path(resolve_model(DEFAULT_JUDGE))
    package.mkdir(exist_ok=True)
    for name in ("adapter_config.json", "adapter_model.safetensors", CARD_FILE):
        shutil.copyfile(judge / name, package / name)

    draw_dataset(out / "heldout", _HELD_OUT_IMAGES, seed=2, heldout=1)
    items = read_items([out / "heldout" / "heldout.jsonl"], "score", ReadOptions())
    spec = describe_judge(JudgeOptions(), "score")
    run(items, task="score", spec=spec, out=out / "heldout-run", progress=True)
    text = model_card(sheets, as_judged(Run.open(out / "heldout-run").results()), LEFT_OUT)
    (package / "README.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
