"""Finer statistics of descriptions. With the default, PostgreSQL may take a rare word for a common one, and then
reads every event in place of the index."""

from typing import Any

from django.db import migrations


def refine(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("ALTER INDEX events_search_description ALTER COLUMN 1 SET STATISTICS 1000")


class Migration(migrations.Migration):
    dependencies = [("events", "0004_console")]
    operations = [migrations.RunPython(refine, migrations.RunPython.noop)]
