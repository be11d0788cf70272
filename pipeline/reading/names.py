"""What feeds call the parts of an article, best first, as `plain_name` spells them. docs/input.md has the rules."""

import functools
from typing import Any

_LONGEST_NAME = 64


def _ranked(names: str) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(names.split())}


# Some feeds give a story's id to every article about it, so that comes after the address.
IDS = _ranked(
    """id articleid docid documentid postid newsid itemid contentid guid uuid uid identifier uri urn objectid
    url weburl link articleurl canonicalurl permalink mainentityofpage storyid"""
)
TITLES = _ranked(
    """title headline webtitle headlines titles articletitle newstitle storytitle posttitle titletext headlinetext
    heading hed subject"""
)
BODIES = _ranked(
    """fulltext text bodytext maintext plaintext articlebody articletext contenttext textcontent textbody bodyplain
    plainbody cleantext cleanedtext rawtext body fullcontent contentencoded content articlecontent maincontent
    postcontent bodycontent storytext storybody newstext newsbody selftext pagecontent bodies paragraphs
    contentelements bodyhtml bodyxhtml bodynitf contenthtml htmlbody htmlcontent articlehtml articlebodyhtml texthtml
    html bodymarkdown markdown blocks article story document"""
)
# Beside a summary, these may as well hold a slug or an address.
DOUBTFUL_BODIES = {"article", "story", "document"}
SUMMARIES = _ranked(
    """description summary abstract leadparagraph lead lede descriptions descriptiontext descriptionhtml
    shortdescription desc snippet contentsnippet excerpt teaser standfirst trailtext intro synopsis dek"""
)
# An envelope holds the article, and has an id of its own. A section holds some of the article's fields.
ENVELOPES = _ranked(
    """payload after new fulldocument data database64 article newsitem item story post entry document doc record news
    mainentity graph node object detail result response message value content body event channel rss documentkey"""
)
SECTIONS = _ranked("_source fields attributes properties metadata meta sourcemetadata sys head header")
LISTS = _ranked(
    "articles items item entries entry results docs documents hits data posts stories news feed value children records"
)
# Where an object that stands for one text keeps it, as in {"rendered": "..."}.
VALUES = _ranked(
    """rendered main value text plain plaintext html content body raw processed encoded basic default string cdata
    _ $t bodyhtml paragraphs blocks children data"""
)
DELETED_FLAGS = _ranked("deleted isdeleted fivetrandeleted deletedat abcdcdeletedat")
BEFORE, AFTER = _ranked("before old oldrecord"), _ranked("after new")
ACTIONS = _ranked("op optype operation operationtype action event eventtype eventname type pubstatus")
DATES = _ranked(
    """published publishedat datepublished pubdate publishdate publisheddate publicationdate datepublish publishedon
    publishtime publishedtime publishedutc webpublicationdate firstpublished firstcreated versioncreated seendate
    dategmt datetime date createdat createdutc datecreated created timestamp time updatedat updated"""
)
# Long prose that is known not to be the article.
ASIDES = _ranked(
    """usageterms copyright copyrightnotice rights license disclaimer ednote note notes keywords tags caption byline
    author authors bio comments"""
)


def plain_name(key: Any) -> str:
    """The same for body_text, bodyText and Body Text."""
    return _plain_name(key) if isinstance(key, str) and len(key) <= _LONGEST_NAME else ""


@functools.lru_cache(maxsize=4096)
def _plain_name(key: str) -> str:
    return key if key in ("_source", "_", "$t") else "".join(filter(str.isalnum, key.lower()))


def part_name(key: Any) -> str:
    """As `plain_name`, but also for the columns of a flattened export: fields.bodyText, title.rendered, dc:title."""
    name = plain_name(key)
    if not name or not ("." in key or ":" in key):
        return name
    *holders, last = map(plain_name, key.replace(":", ".").split("."))
    if last in VALUES and (holders[-1] in TITLES or holders[-1] in BODIES or holders[-1] in SUMMARIES):
        last = holders.pop()
    is_held = all(holder in SECTIONS or holder in ENVELOPES or holder in ("dc", "og") for holder in holders)
    return last if is_held else name
