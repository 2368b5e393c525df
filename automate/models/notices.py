from django.db import models

from automate.models.workflows import Workflow


class Notice(models.Model):
    """An upgrade changed what a workflow does. It is an alert until someone dismisses it."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="notices")
    title = models.CharField(max_length=200)
    message = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.title
