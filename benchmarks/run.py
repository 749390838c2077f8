"""Run periapse and its peers side by side, print the ratios, and draw error against time.

    uv run --group benchmark benchmarks/run.py [SUITE ...]

It exits with 1 if a target is missed. To add rows, write a function that yields them and list it in SUITES.
"""

import argparse
import os
import sys
import sysconfig
from pathlib import Path

import collisions
import few_bodies
import many_bodies
import planets
import precision
import start_up
import store
import symplectic
import tables
import viewer
from table import HEADER

SUITES = {
    "classics": few_bodies.classics,
    "random": few_bodies.random_systems,
    "short": few_bodies.short_runs,
    "direct": many_bodies.direct,
    "multipole": many_bodies.multipole,
    "threads": many_bodies.threads,
    "growth": many_bodies.growth,
    "gas": collisions.gas,
    "sandbox": collisions.sandbox,
    "watching": collisions.watching,
    "forces": planets.forces,
    "planets": symplectic.planets,
    "particles": symplectic.particles,
    "scattering": symplectic.scattering,
    "tables": tables.loading,
    "store": store.store,
    "attached": viewer.attached,
    "frames": viewer.frames,
    "sixty": viewer.sixty,
    "start-up": start_up.start_up,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    known = [*SUITES, "picture"]
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(known)}; all by default")
    parser.add_argument("--starts", type=int, default=6, help="nudged starts for each row, at least 2")
    parser.add_argument("--picture", type=Path, default=Path("error-against-time.png"))
    options = parser.parse_args()
    chosen = options.suites or known
    if options.starts < 2 or not set(chosen) <= set(known):
        parser.error(f"give at least 2 starts, and suites from {', '.join(known)}")

    # REBOUNDx's build does not record where REBOUND's library is, and the loader reads this only at the start.
    packages, searched = sysconfig.get_path("platlib"), os.environ.get("LD_LIBRARY_PATH", "")
    if "forces" in chosen and packages not in searched:
        environment = os.environ | {"LD_LIBRARY_PATH": f"{packages}:{searched}".rstrip(":")}
        os.execve(sys.executable, sys.orig_argv, environment)

    print(HEADER)
    met = True
    for name, suite in SUITES.items():
        for row in suite(options.starts) if name in chosen else ():
            print(row, flush=True)
            met &= row.met
    if "picture" in chosen:
        precision.draw(options.picture, max(2, options.starts // 2))
        print(f"\nWrote {options.picture}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
