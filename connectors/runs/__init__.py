from typing import Annotated

from connectors.sdk import Connector, Field

connector = Connector("runs", description="Start a workflow when runs of another one fail.", color="#dc2626")

SAMPLE = {
    "workflow": {"slug": "vip-orders", "name": "VIP orders"},
    "step": "vip_tag",
    "error": {"kind": "http", "status": 503, "message": "crm.example.com answered 503 Service Unavailable."},
    "count": 12,
    "failed_at": "2026-03-02T09:00:00.000Z",
    "run": {"id": 1042, "url": "https://automate.example.com/runs/1042/"},
    "url": "https://automate.example.com/runs/?cause=7",
}


@connector.trigger("alert", sample=SAMPLE, label="Run failed")
def run_failed(
    workflows: Annotated[list[str], Field("Workflows", "Their slugs. Empty means all.")] = [],  # noqa: B006
) -> None:
    """Start one run for each new cause of failed runs, however many fail in that way."""
