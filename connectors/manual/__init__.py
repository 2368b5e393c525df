from connectors.sdk import Connector

connector = Connector("manual", description="Start a workflow yourself.", color="#64748b")


@connector.trigger("manual", sample={}, label="Run by hand")
def manual() -> None:
    """Start a run with the Run button or through the API, with any JSON as its data."""
