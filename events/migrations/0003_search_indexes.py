"""Trigram indexes, with which PostgreSQL finds a part of a text without reading every event."""

from typing import Any

from django.db import migrations

COLUMNS = ("description", "reference")


def add(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        for column in COLUMNS:
            # The expression that Django writes for `icontains`.
            schema_editor.execute(
                f"CREATE INDEX events_search_{column} ON events_event USING gin (UPPER({column}::text) gin_trgm_ops)"
            )


def remove(apps: Any, schema_editor: Any) -> None:
    for column in COLUMNS:
        schema_editor.execute(f"DROP INDEX IF EXISTS events_search_{column}")


class Migration(migrations.Migration):
    dependencies = [("events", "0002_access_and_review")]
    operations = [migrations.RunPython(add, remove)]
