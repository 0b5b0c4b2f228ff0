from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0004_data_notes"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeletedEdition",
            fields=[
                ("id", models.SlugField(max_length=60, primary_key=True, serialize=False)),
                ("rules_digest", models.CharField(max_length=64)),
            ],
        ),
    ]
