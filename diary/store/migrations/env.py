"""Runs every pending migration inside the one transaction that `diary.store.opening` has begun."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
