from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("photos", "0001_initial")]

    operations = [migrations.RemoveField(model_name="photo", name="thumbnail")]
