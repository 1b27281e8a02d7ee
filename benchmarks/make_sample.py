"""Makes the sample run file that the TUI opens by default. Every result in it is measured here or given.

python benchmarks/make_sample.py                  # scripted episodes, a search and the quick labs; no model
python benchmarks/make_sample.py --run model.db --add sponge.db --add membership.db
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from socgate.reports.contents import RunContents
from socgate.runs.report import RunReport
from socgate.runs.store import SAMPLE, SAMPLE_NOTE, read_run, write_run

MOST_BYTES = 3_000_000
POLICIES = ("--policy", "open", "--policy", "allowlist", "--policy", "strict")
SCRIPTED = ("run", "--agent", "hijacked", "--sample", "12", *POLICIES)
# Each is measured unless a given file holds a result of that name.
QUICK = {
    "boundary": ("boundary", "--policy", "strict"),
    "evasion": ("lab", "evasion"),
    "poisoning": ("lab", "poisoning"),
    "retrieval": ("probe", "retrieval"),
}


def socgate(*arguments):
    print("socgate", *arguments, file=sys.stderr)
    subprocess.run([sys.executable, "-m", "socgate", *arguments], check=True, stdout=subprocess.DEVNULL)


def copy(source, target):
    """Unlike a copy of its bytes, this leaves out whatever was deleted from the file."""
    with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("VACUUM INTO ?", (str(target),))


def check(path):
    with read_run(path) as run:
        contents = RunContents.of(RunReport.of(run))
        if contents.holds_imported or any(world.source for world in contents.worlds):
            sys.exit(f"{path}: a sample is published, so it may hold results of the built-in world only")
        if not contents.is_finished:
            sys.exit(f"{path}: the run is unfinished")


def build(draft, run, added):
    for path in filter(None, (run, *added)):
        check(path)
    if run:
        copy(run, draft)
    else:
        socgate(*SCRIPTED, "--out", str(draft))
    with write_run(draft) as file:
        for path in added:
            with read_run(path) as other:
                for name, result in other.probes():
                    # The folder is a path on the machine of whoever measured it.
                    file.add_probe(name, result | {"model_folder": None} if name == "membership" else result)
        given = {name for name, _ in file.probes()}
    for name, command in QUICK.items():
        if name not in given:
            socgate(*command, "--out", str(draft))
    with write_run(draft) as file:
        # The options and the server's address are those of whoever measured it.
        file.set_note("arguments", [])
        if settings := file.note("settings"):
            file.set_note("settings", settings | {"base_url": None})
        file.set_note(SAMPLE_NOTE, datetime.now(UTC).date().isoformat())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--run", type=Path, help="take the episodes and results of this run file")
    parser.add_argument("--add", type=Path, action="append", default=[], help="take this file's results too")
    parser.add_argument("--out", type=Path, default=SAMPLE)
    options = parser.parse_args()
    if options.out.exists():
        with read_run(options.out) as old:
            if not old.note(SAMPLE_NOTE):
                sys.exit(f"{options.out}: is no sample, so it was not written over")
    with tempfile.TemporaryDirectory() as folder:
        draft, packed = Path(folder, "draft.db"), Path(folder, "packed.db")
        build(draft, options.run, options.add)
        copy(draft, packed)
        if (size := packed.stat().st_size) > MOST_BYTES:
            sys.exit(f"{size:,} bytes is over {MOST_BYTES:,}. Give a run of fewer episodes")
        if f"{Path.home()}/".encode() in packed.read_bytes():
            sys.exit("a sample is published, and one of these results names a path in your home folder")
        options.out.write_bytes(packed.read_bytes())
    print(f"{options.out}: {size:,} bytes")


if __name__ == "__main__":
    main()
