"""Playwright's launch options for Chromium, for tests and benchmarks."""

import os
import shutil

# The headless shell has no window to draw, so a test costs much less in it.
EXECUTABLE_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
NO_BACKGROUND_NETWORK_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def get_launch_options():
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else EXECUTABLE_NAMES
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        raise RuntimeError("No Chromium on PATH. Install it, or name it in CHROMIUM.")
    return {"executable_path": path, "args": [*NO_BACKGROUND_NETWORK_FLAGS, "--disable-gpu"]}
