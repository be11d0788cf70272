"""Keeps secrets out of whatever is shown. Libraries quote their settings in errors, so all text passes through here."""

import re

_MASK = "***"
# A shorter value would mask parts of ordinary words, and so give itself away.
_MIN_CHARACTERS = 4
_URL_LOGIN = re.compile(r"(?<=://)[^\s/@:]*:[^\s/]*(?=@)")
_WEB_TOKEN = re.compile(r"\beyJ[\w-]+\.[\w-]+\.[\w-]*")
# As when several properties were written on one line, and are quoted back as one value.
_ASSIGNMENT = re.compile(r"""((?:password|secret|user\.info)\s*=\s*)("[^"]*"|\S+)""", re.IGNORECASE)

_secrets: list[str] = []


def keep_secret(*values: str) -> None:
    global _secrets
    # The longest first, since one may hold another.
    _secrets = sorted({*_secrets, *(value for value in values if len(value) >= _MIN_CHARACTERS)}, key=len, reverse=True)


def redacted(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, _MASK)
    return _WEB_TOKEN.sub(_MASK, _URL_LOGIN.sub(_MASK, _ASSIGNMENT.sub(rf"\g<1>{_MASK}", text)))


def without_credentials(url: str) -> str:
    """For a URL that may be malformed, such as by a slash in its password. A query may hold a signature."""
    return re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL).partition("?")[0]
