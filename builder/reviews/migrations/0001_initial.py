from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="StoredReview",
            fields=[
                ("key", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("payload_json", models.TextField()),
                ("expire_date", models.DateTimeField(db_index=True)),
            ],
        ),
    ]
