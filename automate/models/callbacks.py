from django.db import models

from automate.models.runs import Run


class Callback(models.Model):
    """What was posted to a delay's link. It is kept beside the ledger, since it may come before its step is reached."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="callbacks", db_index=False)
    number = models.PositiveIntegerField(help_text="The step's.")
    path = models.CharField(max_length=60, blank=True)
    sealed = models.TextField(editable=False, help_text="The body, encrypted.")
    is_discarded = models.BooleanField(help_text="It is deleted when the run ends.")
    received_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number", "path"], name="one_callback_per_step")]

    def __str__(self) -> str:
        return f"Callback to run {self.run_id}"
