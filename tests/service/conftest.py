import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.importorskip("fastapi", reason="needs the extra `serve`")

import httpx
import small_log
import sqlalchemy as sa
import uvicorn

from exante.models.store import load_fitted
from exante.service.app import create_app
from exante.service.store import Store


@pytest.fixture(scope="session")
def postgresql():
    """The URL of a server on which tests may create databases: EXANTE_TEST_POSTGRESQL, or one started here."""
    pytest.importorskip("psycopg", reason="needs the extra `postgres`")
    if url := os.environ.get("EXANTE_TEST_POSTGRESQL"):
        yield url
        return
    pg_ctl = shutil.which("pg_ctl") or next(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), None)
    if not pg_ctl:
        pytest.skip("needs PostgreSQL's pg_ctl, or a server's URL in EXANTE_TEST_POSTGRESQL")
    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)

        def control(*arguments):
            subprocess.run([pg_ctl, "-s", "-D", "data", *arguments], user=owner, cwd=folder, check=True)

        control("init", "-o", "--username=test --auth=trust --encoding=UTF8 --no-locale --no-sync")
        control("start", "-l", "log", "-o", f"-k {folder} -c listen_addresses=")
        yield f"postgresql://test@/postgres?host={folder}"
        control("stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        yield str(tmp_path / "exante.db")
        return
    url = sa.make_url(request.getfixturevalue("postgresql")).set(drivername="postgresql+psycopg")
    name = f"exante_test_{secrets.token_hex(4)}"
    with sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool).connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


class Service(httpx.Client):
    """A client of a running service, with its store at hand."""

    def report(self, kind, user, item, **details):
        return self.post(f"/api/{kind}", json={"id": secrets.token_hex(8), "user": user, "item": item, **details})

    def lists(self, user, n=5):
        return self.post("/api/recommendations", json={"user": user, "n": n}).raise_for_status().json()

    def events(self, user):
        return self.get("/api/events", params={"user": user}).raise_for_status().json()


@pytest.fixture
def serve(tmp_path):
    """Starts the service on loopback, in a thread. A swap loads `tmp_path/model`."""
    with ExitStack() as stack:

        def start(database=None, model=None, **settings):
            store = stack.enter_context(Store(database or str(tmp_path / "exante.db")))
            fitted = (model or small_log.model())._fitted
            app = create_app(fitted, lambda: load_fitted(tmp_path / "model"), store, **settings)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(app, log_level="error", ws="none"))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            service = Service(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=60, trust_env=False)
            service.store = store
            stack.callback(service.close)
            return service

        yield start
