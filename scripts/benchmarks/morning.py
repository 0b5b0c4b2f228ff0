"""Simulate a tournament morning: players at one address each build, submit and print a party.

Each release has its own morning on a new server, since two at once would compete for the cores.
"""

import statistics
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from scripts.benchmarks import harness
from scripts.benchmarks.clients import (
    BrowserClient,
    EditorTab,
    extract_match,
    measure_seconds,
    poll_print,
    require_status,
)
from tests.support.servers import RunningServer

FACTIONS = ("coalition-of-thenion", "empire-of-soga", "helian-league")
MODEL_COUNT = 6
TAP_INTERVAL_SECONDS = 1


@dataclass
class MorningSamples:
    tap_seconds: list[float] = field(default_factory=list)
    print_seconds: list[float] = field(default_factory=list)
    memory_megabytes: list[float] = field(default_factory=list)


def download_cards(client: BrowserClient, editor_path: str) -> None:
    for suffix in ("print", "cards.pdf"):
        send_request = partial(client.get, f"{editor_path}/{suffix}", {"Accept": "text/html"})
        require_status(poll_print(send_request))


def simulate_player(url: str, invitation_path: str, number: int, samples: MorningSamples) -> None:
    client, faction = BrowserClient(url), FACTIONS[number % len(FACTIONS)]
    editor_path = client.post(f"{invitation_path}/build", faction=faction).headers["Location"]
    require_status(client.get(editor_path))
    tab = EditorTab(client, editor_path, seed=number)
    for _ in range(MODEL_COUNT):
        samples.tap_seconds.append(measure_seconds(tab.add_random_model))
        time.sleep(TAP_INTERVAL_SECONDS)
    tab.send_changes(
        {"action": "nickname", "model": tab.list_model_keys()[0], "nickname": f"Name {number}"}
    )
    page = client.get(f"{invitation_path}?party={editor_path.rpartition('/')[2]}")
    document = extract_match(r'name="document"\s+value="([^"]+)"', page.text)
    client.submit_list(invitation_path, f"Player {number}", document)
    samples.print_seconds.append(measure_seconds(partial(download_cards, client, editor_path)))


def simulate_morning(server: RunningServer, options: Namespace) -> MorningSamples:
    _, invitation_path = BrowserClient(server.url).create_event()
    with harness.sample_memory(server) as megabytes, ThreadPoolExecutor(options.players) as pool:
        samples, futures = MorningSamples(memory_megabytes=megabytes), []
        for number in range(options.players):
            futures.append(
                pool.submit(simulate_player, server.url, invitation_path, number, samples)
            )
            time.sleep(60 * options.minutes / options.players)
    for future in futures:
        future.result()  # raises if any request of that player failed
    return samples


def run_benchmark(options: Namespace) -> Iterator[harness.Measurement]:
    with harness.serve_baseline(options.workers) as server:
        baseline = simulate_morning(server, options)
    with harness.serve_checkout(options.workers) as server:
        samples = simulate_morning(server, options)
    memory_note = (
        f"peak {max(samples.memory_megabytes):,.0f} MB "
        f"against {max(baseline.memory_megabytes):,.0f} MB"
    )
    for work, durations, baseline_durations in (
        ("a tap", samples.tap_seconds, baseline.tap_seconds),
        ("the cards", samples.print_seconds, baseline.print_seconds),
    ):
        for statistic, compute in (("median", statistics.median), ("p95", harness.compute_p95)):
            seconds, baseline_seconds = compute(durations), compute(baseline_durations)
            yield harness.Measurement(
                f"a morning of {options.players}: {work}, {statistic}",
                seconds,
                baseline_seconds,
                is_met=seconds <= harness.MAX_BASELINE_RATIO * baseline_seconds,
                notes=memory_note,
            )
