"""Finding, counting and repairing past runs, telling people about failures, and forgetting."""
