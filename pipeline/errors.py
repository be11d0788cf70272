"""The failures that the pipeline expects, sorted by what to do about them."""

from topicwire.pipeline.redaction import redacted


class UserError(Exception):
    """Someone has to act. Shown as one line that names the cause and the remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        self.cause, self.remedy = redacted(cause.rstrip(".")), redacted(remedy)
        super().__init__(f"{self.cause}. {self.remedy}")


class UnavailableError(UserError):
    """Something outside is missing or silent: fatal at start-up, and waited out once the service has run."""


class DeniedError(UserError):
    """Access that was never given is a mistake in the set-up, but access that was taken away may come back."""


class RecoveryNeededError(Exception):
    """The model in memory may no longer match the journal, so it must be dropped and rebuilt."""
