"""The text that a reader of HTML would see. Prose that merely contains < or & stays as it is."""

import functools
import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import TYPE_CHECKING

from topicwire.pipeline.reading.articles import MAX_TAGS

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

# In capitals and after a space, <BR> and <P> are ticker symbols.
_SIGN_OF_HTML = re.compile(
    r"""<(?: /[a-z][\w:-]{0,40}+\s?> | /(?:[ABIP]|H[1-6]|BODY|DIV|EM|FONT|HTML|LI|SCRIPT|SPAN|STRONG|STYLE|TD)>
    | (?:p|br|hr|li|ul|div|h[1-6]|blockquote|figure|script|strong|style)> | (?i:br|hr|p)\s?/> | (?<!\s<)(?:BR|P)>
    | (?i:a|article|blockquote|br|div|figure|font|h[1-6]|iframe|img|input|li|link|meta|p|script|section|span|table|ul)
      \s++(?:[\w-]{1,40}+\s){0,3}[\w:-]{2,40}+=[^\s=]
    | !-- | !\[CDATA\[ | !(?i:doctype) )""",
    re.VERBOSE | re.ASCII,
)
_LONGEST_SIGN = 64
# Feeds often escape twice.
_ENTITY = re.compile(r"&(?:amp;)?(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")
# Once begun, each branch matches, if need be to the end of the text, so nothing is scanned twice.
_MARKUP = re.compile(
    r"""<(?: !--(?s:-?>|.*?(?:--!?>|\Z))
    | [sStT](?i:cript|tyle|itle|extarea)(?=[\s/])[^<>]*+(?<=/)>  # Closed as in XHTML, which the parser would miss.
    | [sS](?is: cript(?=[\s/>]).*?(?:</script[^>]*+>?|\Z) | tyle(?=[\s/>]).*?(?:</style[^>]*+>?|\Z) )
    | (/?+[a-zA-Z][^\s/<>]{0,63}+) (?: > | ([^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+'|)[^>=]*+)*+)>?+ ) )""",
    re.VERBOSE | re.ASCII,
)
_QUOTED = re.compile(r"""("[^"]*+"|'[^']*+')""")
_HIDDEN = re.compile(r"\shidden(?![\w-])", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*+:\s*+none|visibility\s*+:\s*+hidden", re.IGNORECASE)
_TICKER = re.compile(r"<(?=[A-Z][A-Za-z0-9]{0,11}+[.=][A-Z]{0,3}>)")
_INLINE = re.compile(
    "/?(a|abbr|b|bdi|bdo|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|small|span|strong|sub|tt|u|var|wbr)",
    re.ASCII | re.IGNORECASE,
)
_UNSEEN = ("noscript", "template", "svg", "iframe", "object", "video", "audio", "canvas", "noembed", "noframes")
_TAGS_AT_ONCE = 4000
_PIECE = re.compile(rf"[^<]*+(?:<[^<]*+){{0,{_TAGS_AT_ONCE}}}+")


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
    if "<![CDATA[" in text:
        text = text.replace("<![CDATA[", "").replace("]]>", "")
    return "".join(map(_parsed_text, _pieces(_bare_markup(_TICKER.sub("&lt;", text))))).strip()


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, entity[0].replace("&amp;", "&"))


def _bare_markup(markup: str) -> str:
    """Parsing HTML takes time and memory quadratic in the attributes, and all they can tell us is what is hidden."""
    parts = _MARKUP.split(markup)
    names, attributes = parts[1::3], parts[2::3]
    tags = list(map(_bare_tag, names))
    # Most texts hide nothing, and then no tag needs a look of its own.
    said = "".join([*tags, *filter(None, attributes)]).lower()
    if "hidden" in said or "none" in said:
        tags = list(map(_judged_tag, names, attributes))
    del parts[2::3]
    parts[1::2] = tags
    return "".join(parts)


@functools.lru_cache(maxsize=1024)
def _bare_tag(name: str | None, is_hidden: bool = False) -> str:
    """A comment, a script or a style has no name. Any tag but an inline one separates words."""
    if name is None:
        return "<wbr>"
    tag = f"<{name} hidden>" if is_hidden or name.lower() in _UNSEEN else f"<{name}>"
    return tag if _INLINE.fullmatch(name) else f"\n{tag}"


def _judged_tag(name: str | None, attributes: str | None) -> str:
    if not (name and attributes):
        return _bare_tag(name)
    is_hidden = _HIDING_STYLE.search(attributes) or (
        _HIDDEN.search(attributes) and _HIDDEN.search(_QUOTED.sub("", attributes))
    )
    if attributes.endswith("/") and (is_hidden or name.lower() in _UNSEEN):
        return _bare_tag("br")
    return _bare_tag(name, bool(is_hidden))


def _pieces(markup: str) -> Iterator[str]:
    """It is also quadratic in the depth of nesting, which cannot exceed a piece's number of tags."""
    if len(markup) <= 3 * _TAGS_AT_ONCE:
        return iter([markup])
    return filter(None, _PIECE.findall(markup))


@functools.cache
def _parser() -> "type[LexborHTMLParser]":
    """Plain text has no need of it, and an import statement costs a microsecond each time."""
    from selectolax.lexbor import LexborHTMLParser

    return LexborHTMLParser


def _parsed_text(markup: str) -> str:
    body = _parser()(markup).body
    if body is None:
        return ""
    if " hidden>" in markup:
        for node in reversed(body.css("body [hidden]")):
            node.decompose(recursive=False)
    return body.text()
