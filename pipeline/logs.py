"""Logs on standard error: readable for people, JSON for collectors."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

from topicwire.pipeline.redaction import redacted

log = logging.getLogger("topicwire")


def occasional_log(name: str, seconds: float = 10) -> logging.Logger:
    """For a complaint that may repeat many times a second. A metric has the count."""
    quiet_until = 0.0

    def is_due(record: logging.LogRecord) -> bool:
        nonlocal quiet_until
        due = record.created >= quiet_until
        quiet_until = record.created + seconds if due else quiet_until
        return due

    child = log.getChild(name)
    child.addFilter(is_due)
    return child


def printable(text: str) -> str:
    """Escape whatever could move a terminal's cursor or start a new line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class _Readable(logging.Formatter):
    def __init__(self, *, timed: bool) -> None:
        super().__init__("%(asctime)s %(message)s" if timed else "%(message)s", "%H:%M:%S")

    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        record.message = level + printable(redacted(record.message))
        return super().formatMessage(record)

    def formatException(self, exc_info: Any) -> str:
        return redacted(super().formatException(exc_info))


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        if record.stack_info:
            line["stacks"] = record.stack_info
        return json.dumps({name: redacted(text) for name, text in line.items()})


class _StandardError(logging.Handler):
    """Looks the stream up for each line, since a live display swaps it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


def configure_logs(*, service: bool = False) -> None:
    handler = _StandardError()
    handler.setFormatter(_Json() if service and not sys.stderr.isatty() else _Readable(timed=service))
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    sys.excepthook = lambda *failure: sys.stderr.write(redacted("".join(traceback.format_exception(*failure))))
