"""The tokenizer's rules in plain Python, which the compiled tokenizer must match.

One rule is left to an example test: the cut after 30 marks on one character.
"""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

from topicwire.operators.text.hashing import digests

MAX_WORD_BYTES = 128
INVISIBLE = re.compile("[\u034f\u0640\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
W = "a-z0-9\x80-\U0010ffff"
MONEY, DOT = "\x18", "\x19\x19"
SIGNS = str.maketrans({"“": '"', "”": '"', "\u05f4": '"', "·": DOT, "\u2027": DOT})
SAME_LETTERS = str.maketrans({"œ": "oe"} | dict(zip("șţёیکأإآ", "şțеيكااا", strict=True)))
ENGLISH = f"(?:s|d|m|ll|re|ve)(?![{W}])"
TURKISH = "(?:lI|sIz)?(?:lAr)?(?:s?I|I?mIz)?(?:[yn]?[AI]|n?In|n?DA(?:n|kI)?|DAkIlAr|y?lA|[cç]A)?(?:DIr|y?DI|ykAn)?"
TURKISH = TURKISH.replace("[AI]", "[aeıiuü]").replace("A", "[ae]").replace("I", "[ıiuü]").replace("D", "[dt]")
ENDING = f"(?:(?!(?<=[aiou])'[aeiou])'(?=[{W}]{{1,15}}(?![{W}])){TURKISH}(?![{W}])|'{ENGLISH})"
HEBREW, PREFIX = "[\u05c0-\u05ff]", "[בהוכלמש]"
AFTER_PREFIX = f"(?<=(?<![{W}]){PREFIX})|(?<=(?<![{W}]){PREFIX}{PREFIX})"
# This pattern sees capitals only inside (?-i:...).
TOKEN = re.compile(
    rf"""
      (?: [{W}]+:// | www\.[{W}] ) [^\x00-\x20<>"]*       # URL
    | [{W}][{W}._+%'-]* @ [{W}][{W}.-]*                   # e-mail address
    | (?: [cdjlmnst] | (?:jus|lors|puis|quoi)?qu | un | (?:a|co|da|de|ne|su|que)ll | quest )
      ' (?=[{W}]) (?! {ENGLISH} (?!&) )                   # elision
    | (?: (?P<initials> [a-z] (?:\.[a-z])+ )
        | (?P<closed> (?P<a>[a-z])(?P=a) \. (?: (?-i: (?<=[A-Z]..) [ ] (?=[A-Z]) ) )? (?P<b>[a-z])(?P=b)
                    | (?: [a-z] | (?-i: [A-Z] (?:[A-Za-z] | [A-Za-z][A-Z]) ) | [\u0400-\u047f]{{1,3}} )
                      - [0-9]{{1,3}} (?![0-9]) [{W}]{{0,2}} )
        | (?P<partners> [a-z]{{1,3}} & (?! [lg]t (?![a-z]) ) [a-z]{{1,2}} ) [0-9]*
      ) (?![{W}]) {ENDING}*
    | (?P<word> [{W}]+
        (?: (?: ' | [:*_/](?=innen) | [:*](?=(?-i:i)n(?![{W}])) | (?<=l){DOT}(?=l)
              | (?<={HEBREW}) (?: "(?={HEBREW}(?![{W}])) | (?!{AFTER_PREFIX})"(?={HEBREW}) )
            ) [{W}]+
        )*
      )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
ENDINGS = re.compile(f"{ENDING}+$")
VOWEL_POINT = re.compile("[\u0591-\u05c7\u064b-\u0652\u0670]")
GRAMMAR = "\u3040-\u309f的了是这這们們吗嗎呢吧他她"
HAN = f"(?:(?![{GRAMMAR}])[々〆\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])+"
UNSPACED = re.compile(f"(?P<han>{HAN})|[\u30a0-\u30ff\u31f0-\u31ff]+|[{GRAMMAR}]")
ACRONYMS = {"AI", "AU", "CIA", "ETA", "EU", "IS", "IT", "LA", "MIT", "NATO", "ONU", "UN", "US", "WHO"}
SMALL = "a-z\x80-\U0010ffff"


def fold(text):
    text = re.sub("[‘’ʼ´\u05f3]", "'", INVISIBLE.sub("", text)).replace("\u200b", " ")
    text = re.sub("[\x85\u2028\u2029]", "\n", text)
    text = "".join({"Cf": "", "So": "\x16"}.get(unicodedata.category(character), character) for character in text)
    text = unicodedata.normalize("NFKD", text).replace("\u2010", "-")
    has_mark = [unicodedata.category(following).startswith("M") for following in (text + " ")[1:]]
    text = "".join(c.casefold() if marked or not c.isascii() else c for c, marked in zip(text, has_mark, strict=True))
    text = text.replace("i\u0307", "i")
    kept = []
    after_letter = False
    for character in unicodedata.normalize("NFKC", text):
        if unicodedata.category(character).startswith("M"):
            if after_letter and not VOWEL_POINT.match(character):
                kept.append(character)
            continue
        after_letter = character.isalpha()
        if character.isdecimal():
            kept.append(str(int(character)))
        elif after_letter or character.isascii():
            kept.append(character.translate(SAME_LETTERS))
        elif unicodedata.category(character) == "Sc":
            kept.append(MONEY)
        else:
            kept.append(SIGNS.get(ord(character), " " if character.isspace() else "\x16"))
    return "".join(kept)


def is_word(word):
    if re.match("[0-9]", word):
        return re.fullmatch("[0-9][dgA-Z]", word) is not None
    return len(word) > 1 and len(word.encode()) <= MAX_WORD_BYTES


def is_digit_and_capital(text, start, end):
    is_amount = re.search(rf"([${MONEY}]|[0-9][.,-])\Z", text[:start]) or text[end : end + 1] in ("$", MONEY)
    return not is_amount and text[start + 1] not in "DG"


def spaced(run):
    pairs = map("".join, pairwise(run["han"] or ""))
    return f"\x15{'\x15'.join(pairs) or run[0]}\x15"


def is_shouted(text, start, end):
    before = re.search(rf"([{SMALL}]?)([^{SMALL}\n]{{0,48}})\Z", text[:start])
    after = re.match(rf"([^{SMALL}\n]{{0,48}})([{SMALL}]?)", text[end:])
    others = [word for word in re.findall("[A-Z]{2,}", f"{before[2]} {after[1]}") if word not in ACRONYMS]
    return len(others) >= (3 if before[1] or after[2] else 1)


def lowered(text):
    return re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), text)


def split(text, stop_words=()):
    """The words of a text, stop words included. An acronym that spells one of those is in capitals."""
    text, words = UNSPACED.sub(spaced, fold(text)), []
    for match in TOKEN.finditer(text):
        is_acronym = False
        if name := match["initials"] or match["closed"] or match["partners"]:
            word = lowered(re.sub("[-. ]", "", name))
            is_acronym = word.upper() in ACRONYMS
        elif match["word"]:
            word = ENDINGS.sub("", lowered(match["word"]))
            start, end = match.start(), match.start() + len(word)
            written = text[start:end]
            is_acronym = written == "US" or (written in ACRONYMS and not is_shouted(text, start, end))
            is_name = re.fullmatch("[0-9][A-Z]", written) and is_digit_and_capital(text, start, end)
            word = written if is_name else re.sub("[*_/]", ":", word).replace(DOT, "·")
        else:
            continue
        words.append(word.upper() if is_acronym and word in stop_words else word)
    return [re.sub("σ$", "ς", word) for word in words if is_word(word)]


def digest(word):
    return digests(re.sub("ς$", "σ", word).encode() + b"\n")[0]


class ReferenceTokenizer:
    def __init__(self, stop_words, max_words):
        self.stop_words = {word for entry in stop_words for word in split(entry)}
        self.stop_words |= {word for entry in stop_words for word in split(entry, self.stop_words)}
        self.max_words = max_words
        self.ids = {}

    def encode(self, text, *, grow):
        """The text's (id, count) pairs in order of first use, and its number of unknown tokens."""
        words = [word for word in split(text, self.stop_words) if word not in self.stop_words]
        new_words = [word for word in dict.fromkeys(words) if grow and word not in self.ids]
        for word in sorted(new_words[: self.max_words - len(self.ids)], key=digest):
            self.ids[word] = len(self.ids)
        counts = Counter(self.ids[word] for word in words if word in self.ids)
        return list(counts.items()), len(words) - counts.total()
