from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("parties", "0008_event_link_data")]

    operations = [
        migrations.AddField(
            model_name="savedparty",
            name="share_codes",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="savedparty",
            name="share_shows_parties",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="savedparty",
            name="share_shows_player",
            field=models.BooleanField(default=True),
        ),
    ]
