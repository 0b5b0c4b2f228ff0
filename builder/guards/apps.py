from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_save


class GuardsConfig(AppConfig):
    name = "builder.guards"

    def ready(self) -> None:
        from builder.guards.ratelimit import create_counter_slots
        from builder.guards.storage import charge_new_owner

        post_migrate.connect(create_counter_slots, sender=self)
        pre_save.connect(charge_new_owner, sender="accounts.Owner")
