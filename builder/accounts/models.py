from typing import ClassVar

from django.contrib.auth import models as auth_models
from django.db import models

from builder.accounts.case_folding import register_case_folding

register_case_folding()


class UserManager(auth_models.UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        """Return the account that `username` logs in to, in any letter case.

        Where accounts differ only in case, each needs its exact username.
        """
        users = self.list_case_variants(username or "")
        if len(users) == 1:
            return users[0]
        return super().get_by_natural_key(username)

    def list_case_variants(self, username: str) -> list["User"]:
        # SQLite rejects a very long LIKE pattern. Folding at most triples a username's 150 letters.
        return list(self.filter(username__iexact=username[:451]))


class User(auth_models.AbstractUser):
    objects: ClassVar[UserManager] = UserManager()


class Owner(models.Model):
    """The owner of parties and photos: a user, or a guest identified only by a cookie."""

    user = models.OneToOneField(User, null=True, blank=True, on_delete=models.CASCADE)
    # A hash of the cookie, so that a copy of the database gives no access to a guest's parties.
    guest = models.CharField(max_length=64, null=True, blank=True, unique=True)
    # Owned miniatures: a count by profile id.
    collection = models.JSONField(default=dict, blank=True)
    keep_to_collection = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="owner_is_user_or_guest",
                condition=models.Q(user=None) ^ models.Q(guest=None),
            )
        ]

    def __str__(self) -> str:
        return str(self.user) if self.user else f"Guest {self.pk}"


class FirstStaffLink(models.Model):
    """A one-time sign-up link whose visitor becomes the site's first staff user and superuser.

    `eldfall serve` prints one at start-up while the site has no staff. A row has the SHA-256 hash
    of the link's secret token, never the token, and its creation time, from which it expires.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    made = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Link of {self.made:%Y-%m-%d %H:%M}"
