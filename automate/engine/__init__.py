"""Claiming runs, executing their steps and writing the ledger."""
