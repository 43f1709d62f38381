"""Alembic runs this on the connection that `database.migrate` hands it."""

from alembic import context

from exante.service.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
