"""The services a workflow can talk to: a folder each, built on connectors.sdk."""
