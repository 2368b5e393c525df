from automate.models.connections import Connection
from automate.models.editing import Change, CustomAction
from automate.models.installation import Installation
from automate.models.runs import Event, Lease, LedgerEntry, Mode, Run, RunStatus, SavedFile, Signal, StepStatus
from automate.models.tables import Row, Table
from automate.models.users import ApiToken, LoginAttempt, Role, User
from automate.models.workflows import Step, Version, Workflow

__all__ = [
    "ApiToken",
    "Change",
    "Connection",
    "CustomAction",
    "Event",
    "Installation",
    "Lease",
    "LedgerEntry",
    "LoginAttempt",
    "Mode",
    "Role",
    "Row",
    "Run",
    "RunStatus",
    "SavedFile",
    "Signal",
    "Step",
    "StepStatus",
    "Table",
    "User",
    "Version",
    "Workflow",
]
