"""From HTML to the text that a reader would see."""

import functools
import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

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


def rendered(markup: str) -> str:
    if "<![CDATA[" in markup:
        markup = markup.replace("<![CDATA[", "").replace("]]>", "")
    return "".join(map(_parsed_text, _pieces(_bare_markup(_TICKER.sub("&lt;", markup))))).strip()


def _bare_markup(markup: str) -> str:
    """Parsing HTML takes time and memory quadratic in the attributes, and all they can tell us is what is hidden."""
    # A text, then a tag's name and its attributes, and so on.
    parts: list[Any] = _MARKUP.split(markup)
    names, attributes = parts[1::3], parts[2::3]
    tags = list(map(_bare_tag, names))
    # Most texts hide nothing, and then no tag needs a look of its own.
    said = "".join([*tags, *filter(None, attributes)]).lower()
    del parts[2::3]
    parts[1::2] = map(_judged_tag, names, attributes, strict=False) if "hidden" in said or "none" in said else tags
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


def _parsed_text(markup: str) -> str:
    body = LexborHTMLParser(markup).body
    if body is None:
        return ""
    if " hidden>" in markup:
        for node in reversed(body.css("body [hidden]")):
            node.decompose(recursive=False)
    return body.text()
