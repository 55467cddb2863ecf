"""Plays random histories against the scheduler, with the rules and checks of tests/scheduler/simulation.

python -m benchmarks.histories --count 100000
"""

import argparse
import sys
import time
from collections import Counter, defaultdict

from tests.scheduler.simulation.history import play


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--steps", type=int, default=6, help="rules in each history")
    options = parser.parse_args()
    phases: Counter[str] = Counter()
    broken: defaultdict[str, list[int]] = defaultdict(list)
    for played, seed in enumerate(range(options.first, options.first + options.count), 1):
        try:
            phases.update(status.phase.value for status in play(seed, options.steps).world.stored.values())
        except Exception as error:
            broken[repr(error)].append(seed)
        if played % 1000 == 0 or played == options.count:
            print(f"{played} histories in {time.process_time():.0f} s of CPU; runs: {dict(phases)}", flush=True)
            for problem, seeds in broken.items():
                print(f"  {len(seeds)} broke with {problem}; seeds {seeds[:5]}", flush=True)
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
