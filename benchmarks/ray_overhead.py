"""What --ray adds to a run, on two nodes on this machine: python benchmarks/ray_overhead.py [CASES]

The judge is the scripted server of hosted.py. A run of two cases gives the cost of starting.
"""

import os
import sys
from pathlib import Path

from hosted import open_bench

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from support.ray_cluster import two_nodes

FEW = 2


def main(cases: int) -> None:
    print(f"{os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f} before the start")
    with open_bench(cases, delay=0.1) as bench, two_nodes() as (cluster, _):
        for name, flags in {"one process": [], "--ray": ["--ray", cluster.address]}.items():
            start, whole = (
                bench.run([*bench.ours(bench.cases(rows)), "--no-cache", *flags], rows)
                for rows in (FEW, cases)
            )
            rate = (cases - FEW) / (whole.seconds - start.seconds)
            cpu_ms = 1000 * (whole.cpu_seconds - start.cpu_seconds) / (cases - FEW)
            print(
                f"{name:<12}{start.seconds:>5.1f} s to start, then {rate:>4.0f} cases a second. "
                f"The driver: {cpu_ms:.2f} ms of CPU a case, {whole.peak_mb:.0f} MB at peak"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3000)
