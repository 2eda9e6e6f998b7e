"""Takes the README's picture of a report. Run: python scripts/screenshot.py REPORT [OUT.png]"""

import io
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import PIL.Image  # noqa: E402
from support.browser import chromium  # noqa: E402

WIDTH, MARGIN = 960, 20


def photograph(report: Path) -> PIL.Image.Image:
    """The findings on the left, and as many cases as fit on the right."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.resolve().as_uri())
        height = round(page.locator("#cases").bounding_box()["y"]) - MARGIN
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": 2 * height}
        tall = PIL.Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
    wide = PIL.Image.new("RGB", (2 * WIDTH, height), tall.getpixel((0, 0)))
    wide.paste(tall, (0, 0))
    wide.paste(tall, (WIDTH, -height))
    return wide


if __name__ == "__main__":
    out = Path(sys.argv[2]) if len(sys.argv) > 2 else ROOT / "docs" / "report.png"
    photograph(Path(sys.argv[1])).quantize(256).save(out, optimize=True)
    print(f"{out}: {out.stat().st_size // 1000} KB")
