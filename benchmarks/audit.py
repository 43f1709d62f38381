"""How closely fitted worlds resemble held-out users, and how long an audit of five recommenders takes.

python benchmarks/audit.py [trust] [time]
"""

import resource
import subprocess
import sys
import tempfile

from models_common import DATA, public_logs, timed

from exante.cli.printing import print_table
from exante.studies.audit.trust import check_world

RECOMMENDERS = "none,popular,by-rating,by-gain,implicit-als"


def trust():
    for name, log in public_logs():
        found = check_world(log, progress=False)
        print(f"\n{name}: {found.users:,} users, {found.choices:,} held-out choices")
        print_table(found.table.columns, found.table.iter_rows())


def time():
    """The whole command, from the files to the report. Run it twice if it says that it compiles."""
    name, _ = next(public_logs())
    with tempfile.TemporaryDirectory() as out:
        files = [DATA / name / "ratings.csv", "--items", DATA / name / "movies.csv"]
        command = ["exante", "audit", *files, "--recommender", RECOMMENDERS, "--out", out]
        _, seconds = timed(lambda: subprocess.run(command, check=True))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"\n{name}: {seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    for part in (trust, time):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
