"""Tells HTML from prose, and gives the text that a reader would see. A mere < or & stays as it is."""

import functools
import html
import re
from collections.abc import Callable
from html.entities import html5

from topicwire.pipeline.reading.articles import MAX_TAGS

# In capitals and after a space, <BR> and <P> are ticker symbols.
_SIGN_OF_HTML = re.compile(
    r"""<(?: /[a-z][\w:-]{0,40}+\s?> | /(?:[ABIP]|H[1-6]|BODY|DIV|EM|FONT|HTML|LI|SCRIPT|SPAN|STRONG|STYLE|TD)>
    | (?:p|br|hr|li|ul|div|h[1-6]|blockquote|figure|script|strong|style)>
    | [pP]\s?/> | [bBhH][rR]\s?/> | BR(?<!\s<BR)> | P(?<!\s<P)>
    | (?=[^<=>]*+=)  # Rules a company's name out before each of these is tried.
      (?i:a|article|blockquote|br|div|figure|font|h[1-6]|iframe|img|input|li|link|meta|p|script|section|span|table|ul)
      \s++(?:[\w-]{1,40}+\s){0,3}[\w:-]{2,40}+=[^\s=]
    | !-- | !\[CDATA\[ | !(?i:doctype) )""",
    re.VERBOSE | re.ASCII,
)
_LONGEST_SIGN = 64
# Feeds often escape twice.
_ENTITY = re.compile(r"&(?:amp;)?(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")


class TooManyTagsError(Exception):
    pass


def visible_text(text: str) -> str:
    # A plain search for a character is many times as fast as a pattern's.
    first = text.find("<")
    if first < 0 or not _SIGN_OF_HTML.search(text, first, text.rfind("<") + _LONGEST_SIGN):
        if "&" not in text or ";" not in text:
            return text
        text, entities = _ENTITY.subn(_character, text)
        # RSS carries its HTML escaped.
        if not (entities and _SIGN_OF_HTML.search(text)):
            return text
    if len(text) > MAX_TAGS and text.count("<") > MAX_TAGS:
        raise TooManyTagsError
    return _renderer()(text)


@functools.cache
def _renderer() -> Callable[[str], str]:
    """Plain text has no need of it, and an import statement costs a microsecond each time."""
    from topicwire.pipeline.reading.rendering import rendered

    return rendered


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, entity[0].replace("&amp;", "&"))
