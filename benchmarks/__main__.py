"""Runs benchmarks by name, each in a process of its own so that its peak memory is its own."""

import argparse
import pkgutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(FOLDER)])
    if module.name not in ("__main__", "generated", "measure")
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(NAMES)}")
    for name in parser.parse_args().names or NAMES:
        print(f"== {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True, cwd=FOLDER.parent)


if __name__ == "__main__":
    main()
