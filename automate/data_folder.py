"""The folder that holds the database and the key, readable by its owner only."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def prepare(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private_file(path: Path) -> Path:
    # SQLite gives its journal files the database's own permissions.
    if not path.exists():
        path.touch(mode=0o600)
    return path


def secret_key(folder: Path) -> str:
    path = folder / "secret.key"
    if not path.exists():
        # Linking a finished file lets exactly one of several first commands choose the key.
        with _finished_file(folder, secrets.token_urlsafe(48)) as draft, suppress(FileExistsError):
            path.hardlink_to(draft)
    return path.read_text().strip()


def replace_secret_key(folder: Path, key: str) -> None:
    with _finished_file(folder, key) as draft:
        draft.replace(folder / "secret.key")


@contextmanager
def _finished_file(folder: Path, content: str) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
    yield Path(draft.name)
    Path(draft.name).unlink(missing_ok=True)
