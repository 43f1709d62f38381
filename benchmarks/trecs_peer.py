"""`popular` with slate 10 beside T-RECS on one core. Give the Python of an environment with trecs 0.2.1.

That needs Python 3.8 and numpy 1.23.5: python benchmarks/trecs_peer.py TRECS_ENV/bin/python
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import best

import exante as ea

PEER = """
import sys, time
from trecs.metrics import InteractionSimilarity
from trecs.models import PopularityRecommender

users, items = map(int, sys.argv[1:])
pairs = [(user, (user + 1) % users) for user in range(users)]
start = time.process_time()
model = PopularityRecommender(num_users=users, num_items=items, num_items_per_iter=10, seed=0)
model.add_metrics(InteractionSimilarity(pairs))
model.run(timesteps=25, disable_tqdm=True)
print(users * 25 / (time.process_time() - start))
"""


def main(python):
    for users, items, populations in ((50, 1000, 20), (1000, 10_000, 1)):
        command = [python, "-c", PEER, str(users), str(items)]
        with tempfile.TemporaryDirectory() as folder:  # T-RECS writes a log where it runs
            theirs = float(subprocess.check_output(command, cwd=folder, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}))
        size = {"users": users, "items": items, "populations": populations}
        seconds = best(lambda size=size: ea.simulate(None, "popular", slate=10, threads=1, progress=False, **size))
        ours = users * 25 * populations / seconds
        print(f"{users} x {items}: {ours:,.0f} user-periods a second against {theirs:,.0f}, {ours / theirs:.0f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
