"""Everything a connector needs: declarations, the context of a call, and one guarded way out to the network."""

from connectors.sdk.addresses import AddressPolicy
from connectors.sdk.auth import Auth, BasicAuth, BearerToken, Credentials, HeaderKey, QueryKey
from connectors.sdk.connector import Connector
from connectors.sdk.context import Context, Host, Tables
from connectors.sdk.discovery import installed
from connectors.sdk.errors import StepError
from connectors.sdk.fields import BaseUrl, Certificate, Field, File, Files, Input
from connectors.sdk.inputs import Inputs
from connectors.sdk.operations import Action, Effect, Trigger
from connectors.sdk.paging import Paging
from connectors.sdk.response import Response
from connectors.sdk.urls import segment

__all__ = [
    "Action",
    "AddressPolicy",
    "Auth",
    "BaseUrl",
    "BasicAuth",
    "BearerToken",
    "Certificate",
    "Connector",
    "Context",
    "Credentials",
    "Effect",
    "Field",
    "File",
    "Files",
    "HeaderKey",
    "Host",
    "Input",
    "Inputs",
    "Paging",
    "QueryKey",
    "Response",
    "StepError",
    "Tables",
    "Trigger",
    "installed",
    "segment",
]
