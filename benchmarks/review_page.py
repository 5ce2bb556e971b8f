"""Timing the review page in Chromium."""

import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from timing import FEWEST_REPEATS, Timing

_SHOWN = """async before => {
    const urls = () => [...document.querySelectorAll("figure image")].map(one => one.getAttribute("href"));
    for (const deadline = Date.now() + 20000; !urls().length || urls().join() === before; ) {
        if (Date.now() > deadline) throw new Error("No pair was shown.");
        await new Promise(resolve => setTimeout(resolve, 2));
    }
    await Promise.all(urls().map(src => Object.assign(new Image(), { src }).decode()));
    return urls().join();
}"""


def review_timings(command: Sequence[str | Path], prepare: Callable[[], object]) -> dict[str, Timing]:
    """From the start of the command to the first pair's pictures, and from a key press to the next pair's."""
    starts, presses = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(FEWEST_REPEATS):
            prepare()
            page, start = browser.new_page(), time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
                try:
                    page.goto(server.stdout.readline().strip() + "#links")
                    shown = page.evaluate(_SHOWN, "")
                    starts.append(time.perf_counter() - start)
                    for _ in range(10):
                        time.sleep(0.4)
                        start = time.perf_counter()
                        page.keyboard.press("s")
                        shown = page.evaluate(_SHOWN, shown)
                        presses.append(time.perf_counter() - start)
                finally:
                    server.kill()
    return {"the first pair": Timing(median(starts), 0), "the next pair": Timing(median(presses), 0)}
