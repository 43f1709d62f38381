"""The commands of the live recommender: serve and export."""

from pathlib import Path
from typing import Annotated

import typer

from exante.cli.advice import ModelFile
from exante.cli.printing import remark
from exante.support.errors import require_extra

commands = typer.Typer()

DATABASE = "exante.db"
Database = Annotated[
    str, typer.Option(metavar="URL", envvar="EXANTE_DATABASE", help="An SQLite file, or a postgresql:// URL.")
]


@commands.command()
def serve(
    model: ModelFile,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    database: Database = DATABASE,
    api_key: Annotated[
        str | None, typer.Option(metavar="KEY", envvar="EXANTE_API_KEY", help="At least 16 characters.")
    ] = None,
    hold_out: Annotated[
        float, typer.Option(metavar="SHARE", help="Withhold this share of recommendations at random, up to 0.8.")
    ] = 0,
) -> None:
    """Serve an API and a page that recommend and collect beliefs."""
    require_extra("serve", "fastapi", "sqlalchemy", "alembic", "uvicorn")
    from exante.service.server import run

    run(model, database, host, port, api_key, hold_out, announce=remark)


@commands.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or that of an earlier export.")],
    database: Database = DATABASE,
) -> None:
    """Write what the service collected as logs that `fit` reads."""
    require_extra("serve", "sqlalchemy", "alembic")
    from exante.service.export import export_logs
    from exante.service.store import Store

    with Store(database, create=False) as store:
        for name, rows in export_logs(store, out).items():
            print(f"{out / name}: {rows:,} rows")
