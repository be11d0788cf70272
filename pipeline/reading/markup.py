"""The text that a reader of HTML would see. Prose that merely contains < or & stays as it is."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from topicwire.pipeline.reading.articles import MAX_TAGS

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
_NEEDLESS = re.compile(
    r"""<(?: !--(?:-?>|.*?(?:--!?>|\Z)) | (script|style)(?=[\s/>]).*?(?:</\1[^>]*+>?|\Z)
    | (/?[a-z][^\s/<>]*+)(?!>) ((?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>=]++|=)*+)>? )""",
    re.VERBOSE | re.ASCII | re.DOTALL | re.IGNORECASE,
)
_QUOTED = re.compile(r"""("[^"]*+"|'[^']*+')""")
_HIDDEN = re.compile(r"\shidden(?![\w-])", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*+:\s*+none|visibility\s*+:\s*+hidden", re.IGNORECASE)
_TICKER = re.compile(r"<(?=[A-Z][A-Za-z0-9]{0,11}+[.=][A-Z]{0,3}>)")
_INLINE = "a|abbr|b|bdi|bdo|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|small|span|strong|sub|tt|u|var|wbr"
_WORD_BREAK = re.compile(rf"<(?=/?[a-z])(?!/?(?:{_INLINE})[ >])", re.ASCII | re.IGNORECASE)
_UNSEEN = ("noscript", "template", "svg", "iframe", "object", "video", "audio", "canvas", "noembed", "noframes")
_SIGN_OF_UNSEEN = re.compile(rf"<(?:{'|'.join(_UNSEEN)}|[^<> ]++ hidden>)", re.IGNORECASE)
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
    if text.count("<") > MAX_TAGS:
        raise TooManyTagsError
    if "<![CDATA[" in text:
        text = text.replace("<![CDATA[", "").replace("]]>", "")
    bare = _NEEDLESS.sub(_bare_tag, _TICKER.sub("&lt;", text))
    return "".join(map(_parsed_text, _pieces(_WORD_BREAK.sub("\n<", bare)))).strip()


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    return html.unescape(f"&{name}") if name[0] == "#" else html5.get(name, entity[0].replace("&amp;", "&"))


def _bare_tag(match: re.Match[str]) -> str:
    """Parsing HTML takes time and memory quadratic in the attributes, and all they can tell us is what is hidden."""
    _, name, attributes = match.groups()
    if name is None:
        return "<wbr>"
    if attributes.endswith("/") and name.lower() in _UNSEEN:
        return "<br>"
    is_hidden = _HIDING_STYLE.search(attributes) or (
        _HIDDEN.search(attributes) and _HIDDEN.search(_QUOTED.sub("", attributes))
    )
    return f"<{name} hidden>" if is_hidden else f"<{name}>"


def _pieces(markup: str) -> Iterator[str]:
    """It is also quadratic in the depth of nesting, which cannot exceed a piece's number of tags."""
    if len(markup) <= 3 * _TAGS_AT_ONCE:
        return iter([markup])
    return filter(None, _PIECE.findall(markup))


def _parsed_text(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    body = LexborHTMLParser(markup).body
    if body is None:
        return ""
    if _SIGN_OF_UNSEEN.search(markup):
        for node in reversed(body.css(f"{', '.join(_UNSEEN)}, body [hidden]")):
            node.decompose(recursive=False)
    return body.text()
