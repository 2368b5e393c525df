from automate.models.audit import AuditEntry
from automate.models.batches import Batch, BatchRecord, BatchReport
from automate.models.connections import Connection
from automate.models.editing import Change, CustomAction
from automate.models.installation import Installation
from automate.models.runs import Event, Lease, LedgerEntry, Mode, Run, RunStatus, SavedFile, Signal, StepStatus
from automate.models.tables import Row, Table
from automate.models.triggers import HeldItem, Refusal, SeenKey, TriggerState
from automate.models.users import ApiToken, LoginAttempt, Role, User
from automate.models.workflows import Step, Version, Workflow

__all__ = [
    "ApiToken",
    "AuditEntry",
    "Batch",
    "BatchRecord",
    "BatchReport",
    "Change",
    "Connection",
    "CustomAction",
    "Event",
    "HeldItem",
    "Installation",
    "Lease",
    "LedgerEntry",
    "LoginAttempt",
    "Mode",
    "Refusal",
    "Role",
    "Row",
    "Run",
    "RunStatus",
    "SavedFile",
    "SeenKey",
    "Signal",
    "Step",
    "StepStatus",
    "Table",
    "TriggerState",
    "User",
    "Version",
    "Workflow",
]
