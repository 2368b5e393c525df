"""A connector from an OpenAPI 3 file: the file is boiled down to a Blueprint once, and built from that."""

from connectors.sdk.openapi.blueprint import Blueprint
from connectors.sdk.openapi.building import build_connector
from connectors.sdk.openapi.document import UnusableFile
from connectors.sdk.openapi.reading import read_blueprint

__all__ = ["Blueprint", "UnusableFile", "build_connector", "read_blueprint"]
