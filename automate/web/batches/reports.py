"""Setting up the scheduled reports."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from automate.core.errors import InvalidInput
from automate.core.times import parse_zone
from automate.core.triggers.timetables import read_cron
from automate.models import BatchReport, Connection
from automate.triggers import reports
from automate.web.forms import AddressesField
from automate.web.responses import go_to


class ReportForm(forms.ModelForm):
    recipients = AddressesField(label="To")
    connection = forms.ChoiceField(label="Send with")

    class Meta:
        model = BatchReport
        fields = ["workflow", "recipients", "connection", "timezone", "cron"]
        labels = {"workflow": "About", "timezone": "Time zone", "cron": "When"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["workflow"].empty_label = "All workflows"
        fields["connection"].choices = Connection.objects.filter(connector="email").values_list("name", "name")
        if not (self.is_bound or self.instance.pk):
            fields["timezone"].widget.attrs["data-timezone"] = True

    def clean(self) -> None:
        zone, cron = self.cleaned_data.get("timezone"), self.cleaned_data.get("cron")
        field = "timezone"
        try:
            if zone and parse_zone(zone) and cron:
                field = "cron"
                read_cron(cron, zone)
        except InvalidInput as error:
            self.add_error(field, str(error))


def show(request: HttpRequest) -> HttpResponse:
    listed = [(each, read_cron(each.cron, each.timezone)) for each in BatchReport.objects.select_related("workflow")]
    return render(request, "batches/reports.html", {"reports": listed})


def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    report = get_object_or_404(BatchReport, pk=pk) if pk else BatchReport(cron="0 8 * * 1")
    form = ReportForm(request.POST or None, instance=report)
    if form.is_valid():
        reports.save_report(report)
        return go_to(request, "batch-reports")
    return render(request, "batches/report_dialog.html", {"form": form, "report": report})


@require_POST
def send(request: HttpRequest, pk: int) -> HttpResponse:
    reports.send(report := get_object_or_404(BatchReport, pk=pk), timezone.now())
    messages.success(request, f"The period so far was sent to {report.recipients}.")
    return go_to(request, "batch-reports")


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    reports.delete_report(pk)
    return go_to(request, "batch-reports")
