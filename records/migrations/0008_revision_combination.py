from hashlib import blake2b
from typing import Any

import orjson
from django.db import migrations, models

FACETS = ("hardware", "edition", "system", "accelerator_count", "model", "runtime", "metric", "label", "tags")


def fill(apps: Any, schema_editor: Any) -> None:
    revisions = apps.get_model("records", "Revision").objects.exclude(status="erased").order_by("since")
    after = -1
    while rows := list(revisions.filter(since__gt=after).values_list("since", *FACETS)[:5000]):
        hashes = (blake2b(orjson.dumps(row[1:]), digest_size=8).digest() for row in rows)
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE record_revision SET combination = %s WHERE since = %s",
                [(int.from_bytes(key, signed=True), row[0]) for key, row in zip(hashes, rows, strict=True)],
            )
        after = rows[-1][0]


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0007_filter_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="combination",
            field=models.BigIntegerField(help_text="A hash of the facets, to count by.", null=True),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
