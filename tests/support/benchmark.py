"""A small data folder in the form of MLLM-as-a-Judge's, and a judge that reads qualities."""

import json
import re

from PIL import Image

MODELS = ("llava", "cogvlm", "gpt4", "gemini")


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def draw_images(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names):
        Image.new("RGB", (32, 32), (number * 7 % 256, 90, 0)).save(folder / name, "PNG")


def question(number, source="coco", folder=""):
    return {
        "id": number,
        "image_path": f"{folder}{number}.jpg",
        "instruction": f"What is in picture {number}?",
        "original_dataset": source,
    }


def answers(*qualities):
    return [{"name": x, "answer": f"quality {q}"} for x, q in zip(MODELS, qualities, strict=False)]


def scored(number, quality, human, source="coco"):
    return {**question(number, source), **answers(quality)[0], "human": human}


def paired(number, qualities, human):
    first, second = answers(*qualities)
    return {**question(number), "answer1": first, "answer2": second, "human": human}


def ranked(number, qualities, human):
    return {**question(number), "answers": answers(*qualities), "human": human}


def by_quality(call):
    """Believes the `quality N` in each response, and replies as the prompt asks."""
    qualities = [int(n) for n in re.findall(r"quality (\d)", call.text)]
    letters = sorted("ABCD"[: len(qualities)], key=lambda x: -qualities["ABCD".index(x)])
    if len(qualities) == 1:
        verdict = qualities
    elif len(qualities) == 2:
        verdict = ["C" if qualities[0] == qualities[1] else letters[0]]
    else:
        verdict = letters
    return json.dumps({"Analysis": "Weighed.", "Judgement": ", ".join(f"[[{x}]]" for x in verdict)})
