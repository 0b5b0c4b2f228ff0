import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("events", "0005_link_and_timing_data")]

    operations = [
        migrations.AlterField(
            model_name="submissionsource",
            name="saved_party",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submission_sources",
                to="parties.savedparty",
            ),
        ),
    ]
