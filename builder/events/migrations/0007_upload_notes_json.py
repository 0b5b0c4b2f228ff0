import json
from typing import Any

from django.db import migrations


def convert_notes_to_json(apps: Any, schema_editor: Any) -> None:
    """Store the text of each upload's notes as a JSON array of one literal message."""
    uploads = apps.get_model("events", "Upload").objects.using(schema_editor.connection.alias)
    for pk, text in list(uploads.exclude(notes="").values_list("pk", "notes")):
        uploads.filter(pk=pk).update(notes=json.dumps([text]))


class Migration(migrations.Migration):
    dependencies = [("events", "0006_submission_sources_name")]

    operations = [migrations.RunPython(convert_notes_to_json)]
