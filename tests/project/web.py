"""Builds the example page, and draws on it with the mouse in headless Chromium."""

import subprocess
from pathlib import Path

import numpy as np
import safetensors.numpy
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
OUTLINES = {
    "Trousers": "100,20 180,20 185,260 158,260 140,90 122,260 95,260",
    "T-shirt": "100,30 180,30 240,60 222,110 200,100 200,250 80,250 80,100 58,110 40,60",
    "Sneaker": "20,170 110,140 160,100 200,120 255,105 260,190 20,190",
}


def float64_network(file):
    saved = {key: value.astype(float) for key, value in safetensors.numpy.load_file(file).items()}

    def chances(x):
        hidden = np.maximum(saved["fc1.weight"] @ x + saved["fc1.bias"], 0)
        powers = np.exp(saved["fc2.weight"] @ hidden + saved["fc2.bias"])
        return powers / powers.sum()

    return chances


def draw(page, outline):
    corner = page.locator("#drawing").bounding_box()
    points = [[int(number) for number in point.split(",")] for point in outline.split()]
    for i, (x, y) in enumerate([*points, points[0]]):
        page.mouse.move(corner["x"] + x, corner["y"] + y)
        if i == 0:
            page.mouse.down()
    page.mouse.up()


def main():
    address = subprocess.check_output([ROOT / "tools/run", "example", "web"], text=True).split()[-1]
    expected = float64_network(ROOT / "build/web/weights.safetensors")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        for name, outline in OUTLINES.items():
            page.get_by_text("Draw something").wait_for()
            draw(page, outline)
            assert page.inner_text("#answer") == name, (name, page.inner_text("#answer"))
            pixels = page.evaluate("[...seen.getImageData(0, 0, 28, 28).data]")[::4]
            shown = page.eval_on_selector_all("meter", "all => all.map(each => each.value)")
            np.testing.assert_allclose(shown, expected(np.array(pixels) / 255), atol=1e-5)
            page.click("#clear")
        assert not errors, errors


if __name__ == "__main__":
    main()
