from django.apps import AppConfig


class PhotosConfig(AppConfig):
    name = "builder.photos"

    def ready(self) -> None:
        from builder.accounts.services import pre_adoption
        from builder.photos.models import remove_duplicate_photos

        pre_adoption.connect(remove_duplicate_photos)
