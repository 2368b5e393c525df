"""MySQL and MariaDB through PyMySQL. This is the one module that reaches into it."""

import socket
from typing import Any

from pymysql import Connection, MySQLError
from pymysql.cursors import SSCursor

from connectors.sql.results import Result, require_room
from connectors.sql.servers import Encryption, Server
from connectors.sql.statements import syntax

SYNTAX = syntax(
    comment=r"(?:--\s|#)[^\n]*|/\*.*?\*/",
    text=r"""'(?:\\.|''|[^'\\])*+'|"(?:\\.|""|[^"\\])*+\"""",
    name=r"`[^`]*`",
    placeholder=lambda _: "?",
    empty_set="select null from dual where false",
)
ERRORS = (MySQLError,)
CLIENT_ERRORS = range(2000, 3000)
SQL_STATES = {1044: "28000", 1045: "28000", 1049: "3D000", 1064: "42601", 1792: "25006", 1969: "57014", 3024: "57014"}


class Rows(SSCursor):
    def __del__(self) -> None:
        """PyMySQL would read on to the end of a result that was given up."""


class Session(Connection):
    def __init__(self, server: Server, sock: socket.socket, encryption: Encryption) -> None:
        super().__init__(
            host=server.host,
            user=server.user,
            password=server.password.encode(),
            database=server.database or None,
            ssl=encryption.context,
            ssl_disabled=encryption.context is None,
            cursorclass=Rows,
            defer_connect=True,
        )
        self._ssl_required = encryption.required
        self.connect(sock)

    def start(self, read_only: bool, seconds: float) -> None:
        is_mariadb = "mariadb" in self.get_server_info().lower()
        limit = f"max_statement_time = {seconds:.3f}" if is_mariadb else f"max_execution_time = {seconds * 1000:.0f}"
        self.query(f"set session {limit}")
        self.query("start transaction read only" if read_only else "start transaction")

    def run(self, statement: str, values: list[Any]) -> Result:
        # PyMySQL would write the values into the statement's text. Prepared on the server, it never holds them.
        cursor, names = self.cursor(), [f"@value{number}" for number in range(len(values))]
        cursor.execute("prepare step from %s", [statement])
        if values:
            values = [str(int(value)) if isinstance(value, bool) else value for value in values]
            cursor.execute("set " + ", ".join(f"{name} = %s" for name in names), values)
        cursor.execute("execute step" + (f" using {', '.join(names)}" if names else ""))
        columns, rows = [column[0] for column in cursor.description or []], []
        for row in cursor if columns else ():
            rows.append(row)
            require_room(len(rows), len(columns))
        return Result(columns, rows, cursor.rowcount)

    def close(self) -> None:
        if self._result:
            self._result.unbuffered_active = False
        super().close()


def complaint(error: Exception) -> tuple[str, str] | None:
    """The words of an error that the server reported, with the SQLSTATE that PostgreSQL would give it."""
    if not isinstance(error, MySQLError) or len(error.args) < 2 or error.args[0] in CLIENT_ERRORS:
        return None
    return SQL_STATES.get(error.args[0], ""), error.args[1]
