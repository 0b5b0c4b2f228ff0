import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("events", "0005_link_and_timing_data"), ("parties", "0006_default_origins")]

    operations = [
        migrations.AddField(
            model_name="savedparty",
            name="event",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="saved_parties",
                to="events.event",
            ),
        ),
        migrations.AddField(
            model_name="savedparty",
            name="entry",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="saved_parties",
                to="events.entry",
            ),
        ),
        migrations.AddField(
            model_name="savedparty",
            name="link_digest",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
    ]
