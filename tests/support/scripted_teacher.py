"""A script for `ChatServer` that plays the teacher of `sightjudge synth`.

It writes made-up words in the right form, and the same ones for the same request. Every response
begins with its score, so that a test can see that none has been moved.
"""

import json
import re
from random import Random

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORDS = [first + second for first in _SYLLABLES[:40] for second in _SYLLABLES[:40]]
_KEYS = {"rubrics": "rubrics", "fits": "fit", "instructions": "instructions"}


def stage_of(call):
    """Which stage is asking, by the form of reply that its prompt shows."""
    form = call.text.partition("Reply with JSON alone")[2].splitlines()[1]
    return next((stage for key, stage in _KEYS.items() if f'"{key}"' in form), "responses")


def randomness(call):
    return Random(call.text + call.image_urls[0])


def babble(rng, count):
    return " ".join(rng.choices(_WORDS, k=count))


def rubric(rng):
    criterion = f"Does the response {babble(rng, 18)}?"
    return {"kind": "counting", "criterion": criterion, "levels": [babble(rng, 8) for _ in "12345"]}


def responses(rng, lengths):
    return [
        {"score": n, "response": f"Worth{n} {babble(rng, words)}", "feedback": babble(rng, 30)}
        for n, words in enumerate(lengths, start=1)
    ]


def reply_data(call):
    rng, stage = randomness(call), stage_of(call)
    if stage == "rubrics":
        return {"rubrics": [rubric(rng) for _ in range(int(call.text.split()[1]))]}
    if stage == "fit":
        return {"reason": "It suits the image.", "fits": True}
    if stage == "instructions":
        tasks = [{"instruction": babble(rng, 15), "reference": babble(rng, 50)} for _ in "12"]
        return {"instructions": tasks}
    length = int(re.search(r"about (\d+) words", call.text)[1])
    return {"responses": responses(rng, [length + rng.randint(-2, 2) for _ in range(5)])}


def teach(call):
    return json.dumps(reply_data(call))


def write_images(folder, count, first=0):
    """Tiny images, each of its own colour."""
    from PIL import Image

    folder.mkdir(parents=True, exist_ok=True)
    for number in range(first, first + count):
        Image.new("RGB", (32, 32), (number % 256, number // 256, 9)).save(
            folder / f"{number:04}.png"
        )
    return folder
