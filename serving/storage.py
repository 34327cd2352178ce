"""The few operations that the sink needs, on a folder or on S3, each durable, and retried while it fails."""

import logging
import os
import re
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, S3Store

from khulasa.records.errors import KhulasaError

STAGING = "_staging"

_CREDENTIAL_SOURCES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_METADATA_ENDPOINT",
)
_T = TypeVar("_T")
_log = logging.getLogger(__name__)


def open_store(location: str) -> LocalStore | S3Store:
    """A folder, created if need be, or `s3://BUCKET/PREFIX`, set up by the AWS_ variables."""
    if not location.startswith("s3://"):
        Path(location).mkdir(parents=True, exist_ok=True)
        return LocalStore(Path(location))
    if not any(map(os.environ.get, _CREDENTIAL_SOURCES)):  # the client would go and ask the cloud's metadata address
        raise KhulasaError(
            f"{location} needs credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a role's source "
            "in AWS_WEB_IDENTITY_TOKEN_FILE or AWS_METADATA_ENDPOINT"
        )
    bucket, _, prefix = location.removeprefix("s3://").partition("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
    return S3Store(
        bucket,
        prefix=prefix.strip("/") or None,
        client_options={"allow_http": endpoint.startswith("http://")},
        retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=5)},
    )


class Storage:
    """Every operation may be repeated. One that still fails after `retry_seconds` raises `KhulasaError`."""

    def __init__(self, location: str, retry_seconds: float = 0) -> None:
        self.location = location
        self.retry_seconds = retry_seconds
        self._store = self._retry(lambda: open_store(location))
        self._root = Path(location) if isinstance(self._store, LocalStore) else None

    def read(self, path: str) -> bytes | None:
        def read() -> bytes | None:
            with suppress(FileNotFoundError):
                return bytes(self._store.get(path).bytes())
            return None

        return self._retry(read)

    def write(self, path: str, data: bytes) -> None:
        self._retry(lambda: self._write(path, data))

    def create(self, path: str, data: bytes) -> None:
        """Write `path` only if it is absent. To learn who won, read it: "exists" may answer our own first try."""

        def create() -> None:
            with suppress(AlreadyExistsError):
                if self._root is None:
                    self._store.put(path, data, mode="create")
                    return
                # Synced before it gets its name, so that a power cut cannot leave it empty.
                draft = f"{STAGING}/{uuid.uuid4().hex}.draft"
                try:
                    self._write(draft, data)
                    self._store.copy(draft, path, overwrite=False)
                finally:
                    self._delete(draft)
            self._sync(path)

        self._retry(create)

    def move(self, source: str, target: str) -> None:
        """A missing source means that this is done."""

        def move() -> None:
            try:
                self._store.head(source)
            except FileNotFoundError:
                return
            try:
                self._store.rename(source, target)
            except (BaseError, OSError):  # servers differ in how they say that another writer has just moved it
                with suppress(FileNotFoundError):
                    self._store.head(source)
                    raise

        self._retry(move)
        self._retry(lambda: self._sync(target))

    def delete(self, path: str) -> None:
        self._retry(lambda: self._delete(path))

    def paths(self, folder: str) -> list[str]:
        return self._retry(lambda: [found["path"] for found in self._store.list(folder).collect()])

    def _write(self, path: str, data: bytes) -> None:
        self._store.put(path, data, use_multipart=False)
        self._sync(path)

    def _delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self._store.delete(path)

    def _sync(self, path: str) -> None:
        """Flush a local file and the folders that lead to it, which obstore leaves in the page cache."""
        if self._root is None:
            return
        for part in (Path(path), *Path(path).parents):
            with suppress(FileNotFoundError):  # moved or swept by another writer, or deleted by an operator
                descriptor = os.open(self._root / part, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def _retry(self, operation: Callable[[], _T]) -> _T:
        began, pause = time.monotonic(), 0.1
        while True:
            try:
                return operation()
            except (BaseError, OSError) as error:
                problem = f"cannot write to {self.location}: {_in_one_line(error)}"
                if time.monotonic() - began >= self.retry_seconds:
                    remedy = "its free space and permissions"
                    if self.location.startswith("s3://"):
                        remedy = "the bucket and the AWS_ variables"
                    raise KhulasaError(f"{problem}; check {remedy}") from None
                _log.warning("%s; trying again", problem)
            time.sleep(pause)
            pause = min(pause * 2, 2)


def _in_one_line(error: Exception) -> str:
    """Leaves out obstore's debug dump, and an S3 server's XML, which may quote the access key and the session token."""
    text, _, body = str(error).partition("\n\nDebug source")[0].partition("<")
    return " ".join([*text.split(), *re.findall(r"Code>(\w+)<", body)])
