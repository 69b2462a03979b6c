import uuid

from django.db import migrations, models


class Migration(migrations.Migration):
    """The field is renamed, and its column is not."""

    dependencies = [("records", "0008_revision_combination")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("loghead", "edition", "cache_epoch"),
                migrations.AlterField(
                    "loghead", "cache_epoch", models.UUIDField(db_column="edition", default=uuid.uuid4)
                ),
            ]
        )
    ]
