"""Each endpoint's median time for one client, and the server's peak memory, on made-up logs and stores."""

import http.client
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from made_up import made_up_items, made_up_log
from timing import peak_gigabytes, serving, whole_process

import exante as ea
from exante.service import schema
from exante.service.store import Entry, Slate, Store

SIZES = {  # items, users, the user's own events, and everyone else's events and slates
    "usual": (5000, 1000, 50, 10_000),
    "ten times": (50_000, 10_000, 500, 100_000),
    "one heavy user": (25_000, 1000, 20_000, 10_000),
}


def fill(database, items, own, others):
    with Store(database) as store:
        whose = [("her", n) for n in range(own)] + [(f"user {n // 50}", n % items) for n in range(others)]
        rating = {"kind": "rating", "value": 4.0}
        rows = [{"user": user, "id": str(n), "item": str(n), "time": 1.7e9 + n, **rating} for user, n in whose]
        with store.engine.begin() as connection:
            connection.execute(schema.events.insert(), rows)
        entries = [Entry(str(item), "worth_knowing", 4.0, False) for item in range(23)]
        store.add_slates([(f"user {n // 50}", Slate(f"s{n}", 1.7e9 + n, 0.0, entries)) for n in range(others)])


def requests():
    def event(**details):
        return lambda: {"id": os.urandom(8).hex(), "user": "her", "item": "7", **details}

    return [
        ("POST", "recommendations", lambda: {"user": "her"}, 20),
        ("POST", "ratings", event(rating=3.0), 20),
        ("POST", "beliefs", event(belief=3.0, certainty=2), 20),
        ("POST", "choices", event(), 20),
        ("GET", "events?user=her", None, 10),
        ("GET", "items?q=no+such+title", None, 20),
        ("GET", "about", None, 20),
        ("POST", "visitors", dict, 20),
        ("POST", "model", None, 3),
        ("DELETE", "users?user=her", None, 1),
    ]


def milliseconds(connection, method, path, body):
    start = time.perf_counter()
    connection.request(method, f"/api/{path}", body and json.dumps(body()), {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = response.read()
    assert response.status == 200, answer
    return 1000 * (time.perf_counter() - start)


def measure(folder, items, users, own, others):
    model, database = folder / "model", str(folder / "exante.db")
    ea.fit(made_up_log(items, [100] * users), items=made_up_items(items), progress=False).save(model)
    fill(database, items, own, others)
    with serving(model, "--database", database) as (server, port):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for method, path, body, repeats in requests():
            median = statistics.median(milliseconds(connection, method, path, body) for _ in range(repeats))
            yield f"`{method} /api/{path.partition('?')[0]}`", f"{median:.{int(median < 10)}f} ms"
        yield "The server's peak", f"{peak_gigabytes(server.pid):.1f} GB"
    seconds, peak = whole_process("export", "--database", database, "--out", folder / "logs")
    yield "`exante export`", f"{seconds:.1f} s, {peak / 1024:.1f} GB"


if __name__ == "__main__":
    columns = []
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(dict(measure(Path(scratch), *size)))
    print("| |", " | ".join(SIZES), "|")
    for label in columns[0]:
        print(f"| {label} |", " | ".join(column[label] for column in columns), "|")
