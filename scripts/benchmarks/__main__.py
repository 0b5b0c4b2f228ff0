"""Run the benchmarks that are named, or all but `morning`. Exit with 1 if a target is missed."""

import argparse
import sys
from collections.abc import Iterator

from scripts.benchmarks.harness import Measurement, start_django


def main() -> None:
    start_django()
    from scripts.benchmarks import morning, paint, reach, speed

    groups = {
        "speed": list(speed.BENCHMARKS),
        "reach": list(reach.LOADS),
        "morning": ["morning"],
        "paint": ["paint"],
    }
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument(
        "names",
        nargs="*",
        default=["speed", "paint", "reach"],
        help=f"morning; paint; speed, or any of {', '.join(groups['speed'])}; "
        f"reach, or any of {', '.join(groups['reach'])}",
    )
    parser.add_argument("--workers", type=int, default=2, help="processes of each server")
    parser.add_argument("--players", type=int, default=256, help="on the desk and in the morning")
    parser.add_argument("--minutes", type=float, default=4, help="of each release's morning")
    parser.add_argument(
        "--scale",
        type=float,
        default=1,
        help="multiplies the turns of speed and paint, and the time of reach",
    )
    options = parser.parse_args()
    names = [name for argument in options.names for name in groups.get(argument, [argument])]
    if unknown_names := set(names).difference(*groups.values()):
        parser.error(f"unknown benchmark: {', '.join(sorted(unknown_names))}")

    def iter_measurements() -> Iterator[Measurement]:
        for group, module in (("speed", speed), ("reach", reach)):
            if selected_names := [name for name in groups[group] if name in names]:
                yield from module.run_benchmarks(selected_names, options)
        if "paint" in names:
            yield from paint.run_benchmark(options)
        if "morning" in names:
            yield from morning.run_benchmark(options)

    print("| work | measured | baseline | ratio | notes | target |\n|---|---|---|---|---|---|")
    exit_status = 0
    for measurement in iter_measurements():
        print(measurement.format_row(), flush=True)
        if not measurement.is_met:
            exit_status = 1
    sys.exit(exit_status)


if __name__ == "__main__":
    main()
