from typing import Any

from django.db import migrations, models


def analyse(apps: Any, schema_editor: Any) -> None:
    """An index without statistics looks more selective than it is."""
    if apps.get_model("records", "Revision").objects.filter(since__gte=1000).exists():
        for table in ("record_revision", "record_combination"):
            schema_editor.execute(f"ANALYZE {table}")


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0006_browse_index"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="combination",
            index=models.Index(fields=["hardware"], name="combination_hardware"),
        ),
        migrations.AddIndex(
            model_name="combination",
            index=models.Index(fields=["model"], name="combination_model"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                condition=models.Q(("status", "active"), ("until", None)),
                fields=["model", "source_key"],
                name="revision_browse_model",
            ),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["metric", "record_id"], name="revision_metric"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["runtime", "record_id"], name="revision_runtime"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                condition=models.Q(("tags__isnull", False)),
                fields=["tags", "record_id"],
                name="revision_tags",
            ),
        ),
        migrations.RunPython(analyse, migrations.RunPython.noop),
    ]
