"""Time what a user waits for, on the checkout and on the baseline release in alternate turns."""

import json
import math
import statistics
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import cache, partial
from random import Random
from typing import NamedTuple

from builder.events.demo import generate_party
from builder.lists.formats.document import write_json
from rules.constraints import PartyConstraints
from scripts.benchmarks import harness
from scripts.benchmarks.clients import (
    BrowserClient,
    EditorTab,
    measure_seconds,
    poll_print,
    require_status,
)
from tests.support.http_client import EVENT_FORM_DATA

WARM_UP_TURN_COUNT = 2
SMALL_STATIC_FILE = "/static/admin/img/icon-yes.svg"
CARD_PROFILES = (
    *("expeditionary-hierophant", "flameshaper", "citadel-guard"),
    *("paladin-of-the-order", "eonian-runner", "hired-blade"),
)

# Sends the request of one turn, given the turn's index.
SendTurn = Callable[[int], object]


class Benchmark(NamedTuple):
    label: str
    turn_count: int
    prepare: Callable[[BrowserClient, Namespace], SendTurn]


@cache
def generate_document(seed: int) -> str:
    constraints = PartyConstraints(
        edition=EVENT_FORM_DATA["edition"], size=85, play="rivalry", kind="party"
    )
    return write_json(generate_party(constraints, Random(seed)))


def prepare_get(client: BrowserClient, path: str) -> SendTurn:
    return lambda turn: require_status(client.get(path))


def prepare_static_file(client: BrowserClient, options: Namespace) -> SendTurn:
    return prepare_get(client, SMALL_STATIC_FILE)


def prepare_tap(client: BrowserClient, options: Namespace) -> SendTurn:
    tab = EditorTab.open_starter(client)
    return lambda turn: tab.send_tap()


def prepare_page(client: BrowserClient, options: Namespace) -> SendTurn:
    return prepare_get(client, EditorTab.open_starter(client).path)


def prepare_verdict(client: BrowserClient, options: Namespace) -> SendTurn:
    documents = [generate_document(turn) for turn in list_turns(BENCHMARKS["verdict"], options)]
    return lambda turn: require_status(client.call_api("validate", documents[turn]))


def prepare_cards(client: BrowserClient, options: Namespace) -> SendTurn:
    def print_cards(turn: int) -> None:
        # With a new nickname, no model's card is in the cache.
        models = [{"profile": profile, "nickname": f"Name {turn}"} for profile in CARD_PROFILES]
        document = json.dumps({"faction": "helian-league", "size": 125, "models": models})
        require_status(poll_print(partial(client.call_api, "cards", document)))

    return print_cards


def prepare_desk(client: BrowserClient, options: Namespace) -> SendTurn:
    dashboard_path, invitation_path = client.create_event()
    for number in range(options.players):
        player = BrowserClient(client.url)
        player.submit_list(invitation_path, f"Player {number}", generate_document(number))
    return prepare_get(client, dashboard_path)


BENCHMARKS = {
    "tap": Benchmark("a tap", 200, prepare_tap),
    "page": Benchmark("a page", 100, prepare_page),
    "verdict": Benchmark("a verdict", 250, prepare_verdict),
    "cards": Benchmark("six new cards", 7, prepare_cards),
    "desk": Benchmark("a desk of {players}", 20, prepare_desk),
}
# The difference between the releases on this one is the cost of the server itself.
SERVER_BENCHMARK = Benchmark("a small static file", 200, prepare_static_file)


def list_turns(benchmark: Benchmark, options: Namespace) -> range:
    return range(WARM_UP_TURN_COUNT + math.ceil(benchmark.turn_count * options.scale))


def measure_medians(benchmark: Benchmark, urls: list[str], options: Namespace) -> list[float]:
    """Return the median seconds that `benchmark` takes on each of the servers at `urls`."""
    senders = {url: benchmark.prepare(BrowserClient(url), options) for url in urls}
    durations: dict[str, list[float]] = {url: [] for url in urls}
    for turn in list_turns(benchmark, options):
        # The order changes every two turns, since taps alternate between two actions.
        for url in reversed(urls) if turn // 2 % 2 else urls:
            durations[url].append(measure_seconds(partial(senders[url], turn)))
    return [statistics.median(durations[url][WARM_UP_TURN_COUNT:]) for url in urls]


def run_benchmarks(names: list[str], options: Namespace) -> Iterator[harness.Measurement]:
    with (
        harness.serve_baseline(options.workers) as baseline_server,
        harness.serve_checkout(options.workers) as server,
    ):
        urls = [server.url, baseline_server.url]
        seconds, baseline_seconds = measure_medians(SERVER_BENCHMARK, urls, options)
        server_cost_seconds = max(0, seconds - baseline_seconds)
        for name in names:
            benchmark = BENCHMARKS[name]
            seconds, baseline_seconds = measure_medians(benchmark, urls, options)
            net_ratio = (seconds - server_cost_seconds) / baseline_seconds
            yield harness.Measurement(
                benchmark.label.format(players=options.players),
                seconds,
                baseline_seconds,
                is_met=net_ratio <= harness.MAX_BASELINE_RATIO,
                notes=f"{net_ratio:.2f} without the server's {server_cost_seconds * 1000:.1f} ms",
            )
