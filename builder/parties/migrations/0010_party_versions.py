import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import builder.parties.models


class Migration(migrations.Migration):
    dependencies = [("parties", "0009_share_options")]

    operations = [
        migrations.CreateModel(
            name="PartyVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document", models.TextField()),
                ("model_keys", models.TextField(blank=True)),
                ("key", models.CharField(default=builder.parties.models.new_key, max_length=32)),
                ("name", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "saved",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="parties.savedparty",
                    ),
                ),
            ],
            options={
                "ordering": ["created", "pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("saved", "name"), name="one_version_each_name")
                ],
            },
        ),
    ]
