from django.db import models


class StoredReview(models.Model):
    """One immutable `ListReview`. It has no owner: its key gives access."""

    key = models.CharField(max_length=40, primary_key=True)
    # Text, not JSONField: PostgreSQL's jsonb rejects some valid JSON.
    payload_json = models.TextField()
    expire_date = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Review until {self.expire_date}"
