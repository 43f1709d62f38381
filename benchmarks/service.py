"""Load on `exante serve`: the most recommendation requests a second, and the latency at a steady rate.

    python benchmarks/service.py [--database URL] [--hold-out 0.1] [--log FOLDER]

The server and this client share the machine's cores. Every request is for a random user, half of whom have new events
to fold in, and every slate is logged. Latency counts from when a request was due, so a stall cannot hide.
"""

import argparse
import asyncio
import json
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from timing import serving

from exante.api.model import fit

LOG = Path(__file__).parents[2] / "shared" / "data" / "ml-latest-small"
CLIENTS = 32
SECONDS = 8


class Client:
    """Bare HTTP/1.1 on one connection: a full client library would take a third of the cores that are measured."""

    async def open(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        return self

    async def call(self, path, body=None):
        content, method = (b"", "GET") if body is None else (json.dumps(body).encode(), "POST")
        head = f"{method} /api/{path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        self.writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        headers = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
        assert headers.startswith(b"HTTP/1.1 200"), answer


async def flat_out(clients, request, seconds):
    end = time.perf_counter() + seconds

    async def work(client):
        done = 0
        while time.perf_counter() < end:
            await client.call(*request())
            done += 1
        return done

    return sum(await asyncio.gather(*map(work, clients))) / (seconds + time.perf_counter() - end)


async def at_rate(clients, request, rate):
    """Latencies in milliseconds, with arrivals at random."""
    idle = asyncio.Queue()
    for client in clients:
        idle.put_nowait(client)

    async def one(due):
        client = await idle.get()
        await client.call(*request())
        idle.put_nowait(client)
        return 1000 * (time.perf_counter() - due)

    tasks, due = [], time.perf_counter()
    for _ in range(int(rate * SECONDS)):
        due += random.expovariate(rate)
        await asyncio.sleep(due - time.perf_counter())
        tasks.append(asyncio.create_task(one(due)))
    return await asyncio.gather(*tasks)


async def measure(port, fitted):
    clients = [await Client().open(port) for _ in range(CLIENTS)]
    active = fitted.users[:600:2]

    def event(user=None, **details):
        return {"id": os.urandom(8).hex(), "user": user or "writer", "item": random.choice(fitted.items), **details}

    for number, user in enumerate(active):
        client = clients[number % CLIENTS]
        for _ in range(3):
            await client.call("ratings", event(user, rating=fitted.scale.high))
        await client.call("beliefs", event(user, belief=fitted.scale.high, certainty=3))

    def recommendations():
        return "recommendations", {"user": random.choice(random.choice([active, fitted.users[1::2]]))}

    most = await flat_out(clients, recommendations, SECONDS)
    print(f"recommendations, {CLIENTS} clients: {most:.0f} a second")
    for rate in (150, most / 2):
        median, p99 = np.percentile(await at_rate(clients, recommendations, rate), [50, 99])
        print(f"  at {rate:.0f} a second: median {median:.1f} ms, p99 {p99:.1f} ms")
    print(f"ratings: {await flat_out(clients, lambda: ('ratings', event(rating=fitted.scale.low)), 2):.0f} a second")
    print(f"searches: {await flat_out(clients, lambda: ['items?q=the+sta'], 2):.0f} a second")


def foreign_cpu_seconds(server):
    machine, own = psutil.cpu_times(), (psutil.Process(pid).cpu_times() for pid in (os.getpid(), server.pid))
    return machine.user + machine.nice + machine.system - sum(times.user + times.system for times in own)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database")
    parser.add_argument("--hold-out", default="0")
    parser.add_argument("--log", type=Path, default=LOG)
    arguments = parser.parse_args()
    if not arguments.log.exists():
        sys.exit(f"skipped: needs {arguments.log}; get it with `exante data ml-latest-small` and name it with --log")
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        model = fit(arguments.log, progress=False)
        model.save(f"{folder}/model")
        options = ["--hold-out", arguments.hold_out, "--database", arguments.database or f"{folder}/exante.db"]
        with serving(f"{folder}/model", *options) as (server, port):
            start, before = time.perf_counter(), foreign_cpu_seconds(server)
            asyncio.run(measure(port, model._fitted))
            cores = (foreign_cpu_seconds(server) - before) / (time.perf_counter() - start)
            print(f"other programs, a database server included, used {cores:.2f} cores meanwhile")


if __name__ == "__main__":
    main()
