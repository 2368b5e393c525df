from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from automate.core.definition import Definition
from automate.core.errors import InvalidInput
from automate.core.reading import read_definition
from automate.models import Change, CustomAction, Step, Version, Workflow
from automate.models.transactions import writing
from automate.triggers import activation
from automate.web.access import signed_in_user
from automate.web.admin.base import DeletesItsParts, ReadOnlyAdmin, WorkflowPartAdmin, never, site
from automate.workflows import drafts


class WorkflowForm(forms.ModelForm):
    """Checked as a file would be."""

    def clean(self) -> None:
        try:
            if not self.errors:
                self.applied_to(self.instance)
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None

    def applied_to(self, workflow: Workflow) -> Definition:
        return read_definition(
            workflow.draft().as_data() | {name: self.cleaned_data[name] for name in self.changed_data}
        )


@admin.register(Workflow, site=site)
class WorkflowAdmin(DeletesItsParts):
    form = WorkflowForm
    editable = ("name", "timezone", "concurrency")
    list_display = ["name", "slug", "active", "updated_at"]
    list_filter = ["active", "updated_at"]
    search_fields = ["name", "slug"]
    actions = ["activate", "deactivate"]
    has_add_permission = never

    def has_delete_permission(self, request: HttpRequest, obj: Workflow | None = None) -> bool:
        """Only one that is off and has no history to lose."""
        return bool(obj and not obj.active and not obj.runs.exists())

    def save_model(self, request: HttpRequest, obj: Workflow, form: Any, change: bool) -> None:
        with writing():
            workflow = drafts.locked(obj)
            drafts.store(workflow, form.applied_to(workflow))

    @admin.action(description="Publish and activate selected workflows")
    def activate(self, request: HttpRequest, workflows: QuerySet[Workflow]) -> None:
        for workflow in workflows:
            try:
                activation.activate(workflow, signed_in_user(request))
            except InvalidInput as error:
                self.message_user(request, f"{workflow} was not activated. {error}", messages.WARNING)

    @admin.action(description="Deactivate selected workflows")
    def deactivate(self, request: HttpRequest, workflows: QuerySet[Workflow]) -> None:
        for workflow in workflows:
            activation.deactivate(workflow)


@admin.register(Step, site=site)
class StepAdmin(ReadOnlyAdmin):
    list_display = ["key", "workflow", "number", "type", "connector", "action", "connection"]
    list_filter = ["type", "connector"]
    search_fields = ["key", "workflow__name", "workflow__slug", "connection"]
    ordering = ["workflow_id", "number"]
    deferred = ("config", "sample")


@admin.register(Version, site=site)
class VersionAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "slug", "published_by", "created_at"]
    list_filter = [("number", admin.EmptyFieldListFilter), "created_at"]
    list_select_related = ["published_by"]
    search_fields = ["name", "slug"]
    deferred = ("content",)


@admin.register(Change, site=site)
class ChangeAdmin(WorkflowPartAdmin):
    list_display = ["created_at", "workflow", "revision"]
    deferred = ("patch", "touched")


@admin.register(CustomAction, site=site)
class CustomActionAdmin(ReadOnlyAdmin):
    list_display = ["name", "description", "created_by", "created_at"]
    search_fields = ["name", "description"]
