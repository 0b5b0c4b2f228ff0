"""A change that waits on a device must not overwrite what was saved before origins were recorded."""

from typing import Any

from django.db import migrations
from django.db.models import TextField, Value
from django.db.models.functions import Cast, Concat


def set_default_origins(apps: Any, schema_editor: Any) -> None:
    parties = apps.get_model("parties", "SavedParty").objects.using(schema_editor.connection.alias)
    revision = Cast("revision", TextField())
    origins_json = Concat(Value('{"*":['), revision, Value(',""]}'), output_field=TextField())
    parties.filter(revision__gt=1).update(origins_json=origins_json)


class Migration(migrations.Migration):
    dependencies = [("parties", "0005_preconditions")]

    operations = [migrations.RunPython(set_default_origins)]
