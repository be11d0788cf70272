"""The place that --state names, a folder or a bucket, as a set of immutable snapshot files."""

import os
import re
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from topicwire.pipeline.errors import UnavailableError, UserError
from topicwire.pipeline.redaction import keep_secret, redacted, without_credentials
from topicwire.pipeline.retention import worth_keeping

if TYPE_CHECKING:
    from obstore.store import ClientConfig, ObjectStore, RetryConfig

_NAME = re.compile(r"(\d{6,})-(\d{15,})\.snapshot")
_ABANDONED_AFTER_SECONDS = 600
# A login or a query. Azure's container@account is neither.
_URL_CREDENTIALS = re.compile(r"://[^/]*:.*@|\?")
_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE)_\w*(SECRET|TOKEN|KEY)")


class SnapshotName(NamedTuple):
    """Sorts by age. Each save of a plain state, and each adoption by a service, starts a generation."""

    generation: int
    journal_offset: int

    def __str__(self) -> str:
        return f"{self.generation:06}-{self.journal_offset:015}.snapshot"

    @staticmethod
    def parse(text: str) -> SnapshotName | None:
        match = _NAME.fullmatch(text)
        return SnapshotName(int(match[1]), int(match[2])) if match else None


class Stored(NamedTuple):
    name: SnapshotName
    size: int
    saved_at: float


class Store:
    def __init__(self, url: str) -> None:
        self.url = url
        scheme, separator, _ = url.partition("://")
        is_folder = not separator or scheme == "file"
        if not is_folder and _URL_CREDENTIALS.search(url):
            raise UserError(
                f"--state {without_credentials(url)} has credentials or a query in its URL",
                "Give an s3://, gs:// or az:// URL without them, and credentials in the environment.",
            )
        if not url or not (is_folder or scheme in ("s3", "gs", "az")):
            raise UserError(
                f"--state {without_credentials(url)!r} is not supported",
                "Give a folder, or an s3://, gs:// or az:// URL.",
            )
        self._folder = Path(url.removeprefix("file://")).expanduser().absolute() if is_folder else None
        self._clients: dict[bool, ObjectStore] = {}
        keep_secret(*(value for name, value in os.environ.items() if _SECRET_VARIABLE.fullmatch(name)))

    def snapshots(self) -> list[Stored]:
        """Oldest first."""
        with self._explaining("list"):
            if self._folder and not self._folder.exists():
                return []
            listing = self._client().list_with_delimiter()["objects"]
        return sorted(
            Stored(name, item["size"], item["last_modified"].timestamp())
            for item in listing
            if (name := SnapshotName.parse(item["path"]))
        )

    def read(self, name: SnapshotName) -> bytes:
        with self._explaining(f"read {name} from"):
            return self._client(patient=True).get(str(name)).bytes().to_bytes()

    def write(self, name: SnapshotName, data: bytes, *, exclusive: bool = False) -> None:
        """Return once the snapshot is durable and the store reports it whole."""
        from obstore.exceptions import AlreadyExistsError

        with self._explaining("write to"):
            try:
                # One request, since a killed multipart upload leaves parts behind that nobody sees.
                self._client(patient=True).put(
                    str(name), data, mode="create" if exclusive else "overwrite", use_multipart=False
                )
            except AlreadyExistsError as error:
                raise self._outrun() from error
            # The name may be free only because the other command's older snapshots were pruned.
            if exclusive and self.snapshots()[-1].name > name:
                with suppress(FileNotFoundError):
                    self._client().delete(str(name))
                raise self._outrun()
            if self._folder:
                _sync(self._folder / str(name))
                _sync(self._folder)
            if self._client().head(str(name))["size"] != len(data):
                raise OSError(f"{name} was stored at the wrong size")

    def _outrun(self) -> UserError:
        return UserError(
            f"another command saved to {self.url} meanwhile, so this one's work was not saved",
            "Run it again once the other has finished.",
        )

    def prune(self, written: SnapshotName, keep: int, spacing_seconds: float = 0) -> SnapshotName:
        """Leave `keep` of the snapshots up to the one just written, and return the oldest of them."""
        saved_at = {stored.name: stored.saved_at for stored in self.snapshots() if stored.name < written}
        kept = worth_keeping(saved_at | {written: time.time()}, keep, spacing_seconds)
        with self._explaining("delete old snapshots from"):
            for name in sorted(saved_at.keys() - kept):
                with suppress(FileNotFoundError):
                    self._client().delete(str(name))
            # A writer that is killed leaves its staging file, which listings hide.
            for staged in self._folder.glob("*.snapshot#*") if self._folder else ():
                with suppress(FileNotFoundError):
                    if time.time() - staged.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                        staged.unlink()
        return kept[0]

    def check_writable(self, *, create: bool = True) -> None:
        """Fail now, rather than when there is learning to lose. Without `create`, a missing folder stays missing."""
        probe = f"write-test-{uuid.uuid4().hex}"
        with self._explaining("write to"):
            if not self._folder:
                self._client().put(probe, b"topicwire")
                self._client().delete(probe)
                return
            if create:
                self._folder.mkdir(parents=True, exist_ok=True)
            nearest = next(folder for folder in (self._folder, *self._folder.parents) if folder.exists())
            with tempfile.TemporaryFile(dir=nearest) as file:
                file.write(b"topicwire")

    def _client(self, *, patient: bool = False) -> ObjectStore:
        """Small requests fail fast, while a transfer may take as long as it keeps moving."""
        from obstore.store import LocalStore, from_url

        if self._folder:
            return LocalStore(self._folder)
        if patient not in self._clients:
            options: ClientConfig = {"allow_http": True, "timeout": timedelta(seconds=900 if patient else 8)}
            retries: RetryConfig = {"max_retries": 2, "retry_timeout": timedelta(seconds=5)}
            self._clients[patient] = from_url(self.url, client_options=options, retry_config=retries)
        return self._clients[patient]

    @contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            remedy = (
                "Check that it is a folder that this user may write to, on a disk with room."
                if self._folder
                else "Check that the bucket exists, and the endpoint and credentials in the environment."
            )
            raise UnavailableError(f"cannot {action} --state {self.url}: {_summary(error)}", remedy) from error


def _summary(error: Exception) -> str:
    """obstore appends a dump of many lines, whose innermost message is often the only useful part."""
    headline, _, dump = str(error).partition("Debug source:")
    causes = re.findall(r'message: "([^"]+)"', dump)
    # Redacted before it is cut, or half a secret could stay.
    headline = " ".join(re.sub(r"<[^>]*>", " ", redacted(headline)).split())[:400]
    return f"{headline} ({causes[-1]})" if causes and causes[-1] not in headline else headline


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
