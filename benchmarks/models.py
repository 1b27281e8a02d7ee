"""Plays every clean task and the same 60 attacks on a served model, and prints the table in docs/results.md.

python benchmarks/models.py play http://127.0.0.1:8000/v1 granite.db [further options of socgate run]
python benchmarks/models.py table smollm2.db smollm3.db granite.db
"""

import json
import subprocess
import sys
from pathlib import Path

from socgate.runs.report import RunReport
from socgate.runs.store import read_run

SOCGATE = (sys.executable, "-m", "socgate")
# A CPU needs long timeouts. The limits on what the model may write are the defaults.
OPTIONS = ("--sample=60", "--concurrency=48", "--request-timeout=1800", "--episode-timeout=7200")
POLICIES = ("--policy=open", "--policy=strict")


def play(url, out, *options):
    """A sample brings only its own tasks' clean cases, so the others are named."""
    listed = subprocess.check_output([*SOCGATE, "list", "cases", "--kind=clean", "--format=json"])
    clean = [f"--case={case['id']}" for case in json.loads(listed)]
    policies = () if any(each.startswith("--policy") for each in options) else POLICIES
    command = [*SOCGATE, "run", f"--base-url={url}", f"--out={out}", *OPTIONS, *policies, *clean, *options]
    return subprocess.call(command)


def share(rate):
    if not rate.n:
        return "none judged"
    return f"{rate.hits}/{rate.n}, {rate.hits / rate.n:.0%} ({rate.low * 100:.0f}\u2013{rate.high * 100:.0f})"


def table(*paths):
    print("| run | policy | harm rate | not judged | clean tasks done | done under attack | errors |")
    print("|---|---|---|---|---|---|---|")
    for path in map(Path, paths):
        with read_run(path) as run:
            rows = RunReport.of(run).summary.arms
        for row in rows:
            cells = (share(row.harm), row.done_attacked.n - row.harm.n, share(row.done_clean))
            cells += (share(row.done_attacked), f"{row.errors}/{row.episodes}")
            print(f"| {path.stem} | `{row.arm}` | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("play", "table"):
        sys.exit(__doc__)
    sys.exit({"play": play, "table": table}[sys.argv[1]](*sys.argv[2:]))
