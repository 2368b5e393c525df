from connectors.sdk import Connector

webhook = Connector("webhook", description="Start a workflow when another system calls its address.", color="#db2777")


@webhook.trigger("webhook", sample={}, label="Webhook received", needs_connection=False)
def received() -> None:
    """Start a run for each request to the workflow's own secret address."""
