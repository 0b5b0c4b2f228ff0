"""Time a tap on "+" until Chromium has painted it, on the checkout and on the baseline release.

A tap is painted twice: provisionally, and again with the server's verdict. The second is what the
target applies to. Both include the wait for the display's next frame, at 60 Hz.
"""

import math
import statistics
from argparse import Namespace
from collections.abc import Iterator

from playwright.sync_api import Browser, Page, sync_playwright

from scripts.benchmarks import harness
from scripts.benchmarks.clients import BrowserClient, EditorTab
from tests.support.chromium import get_launch_options

TURN_COUNT = 80
WARM_UP_TURN_COUNT = 4
MAX_BASELINE_RATIO = 0.5
FRAME_MS = 1000 / 60
VIEWPORT_WIDTHS = {"a phone": 390, "a laptop": 1280}
PROFILE_IDS = ("flameshaper", "citadel-guard", "eonian-runner", "hired-blade")

# Adds `profileId` at `phaseMs` into a frame, then undoes that. Returns the milliseconds until the
# provisional result is painted, until the verdict is painted, and until the verdict is in the DOM.
MEASURE_TAP = """async ([profileId, phaseMs]) => {
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  // A message that is posted from an animation frame is handled after that frame's paint.
  const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(performance.now());
    port2.postMessage(null);
  }));
  const waitForVerdict = () => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (document.querySelector("#verdict.pending")) return;
      observer.disconnect();
      resolve(performance.now());
    });
    observer.observe(document.getElementById("verdict"), { attributes: true });
  });
  await waitForPaint();
  await sleep(phaseMs);
  const button = document.querySelector(`#recruit [value="add ${profileId}"]`);
  const startedAt = performance.now();
  button.click();
  const provisionalPaint = waitForPaint();
  const updatedAt = await waitForVerdict();
  const paintedAt = await waitForPaint();
  const times = [await provisionalPaint, paintedAt, updatedAt];
  document.getElementById("undo").click();
  await waitForVerdict();
  await sleep(50);
  return times.map((time) => time - startedAt);
}"""


def open_editor(browser: Browser, url: str, width: int) -> Page:
    client = BrowserClient(url)
    tab = EditorTab(
        client, client.post("/parties/new", faction="helian-league").headers["Location"]
    )
    tab.send_changes(*({"action": f"add {profile_id}"} for profile_id in PROFILE_IDS[:3]))
    context = browser.new_context(viewport={"width": width, "height": 844})
    context.add_cookies(
        [{"name": name, "value": value, "url": url} for name, value in client.cookies.items()]
    )
    page = context.new_page()
    page.goto(url + tab.path, wait_until="networkidle")
    page.locator('#thumb [data-tab="recruit"]').dispatch_event("click")
    return page


def measure_medians(pages: list[Page], turn_count: int) -> list[list[float]]:
    """Return, for each of `pages`, the median in seconds of each of `MEASURE_TAP`'s times."""
    samples: dict[Page, list[list[float]]] = {page: [] for page in pages}
    for turn in range(-WARM_UP_TURN_COUNT, turn_count):
        profile_id = PROFILE_IDS[turn % len(PROFILE_IDS)]
        phase_ms = FRAME_MS * max(0, turn) / turn_count
        for page in reversed(pages) if turn % 2 else pages:
            samples[page].append(page.evaluate(MEASURE_TAP, [profile_id, phase_ms]))
    return [
        [
            statistics.median(column) / 1000
            for column in zip(*samples[page][WARM_UP_TURN_COUNT:], strict=True)
        ]
        for page in pages
    ]


def run_benchmark(options: Namespace) -> Iterator[harness.Measurement]:
    with (
        harness.serve_baseline(options.workers) as baseline_server,
        harness.serve_checkout(options.workers) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(**get_launch_options())
        for device, width in VIEWPORT_WIDTHS.items():
            pages = [open_editor(browser, url, width) for url in (server.url, baseline_server.url)]
            medians, baseline_medians = measure_medians(
                pages, math.ceil(TURN_COUNT * options.scale)
            )
            provisional, painted, updated = zip(medians, baseline_medians, strict=True)
            yield harness.Measurement(
                f"a tap painted with its verdict, on {device}",
                *painted,
                is_met=painted[0] <= MAX_BASELINE_RATIO * painted[1],
                notes=f"provisional paint {format_pair(provisional)}; "
                f"verdict in the DOM {format_pair(updated)}",
            )
            for page in pages:
                page.context.close()


def format_pair(seconds: tuple[float, ...]) -> str:
    return " against ".join(f"{value * 1000:.1f} ms" for value in seconds)
