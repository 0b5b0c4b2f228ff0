from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalogue", "0008_reminder_timing")]

    operations = [
        migrations.AddField(
            model_name="profile",
            name="emblem",
            field=models.CharField(blank=True, max_length=20, null=True),
        ),
    ]
