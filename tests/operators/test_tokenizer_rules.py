"""What counts as a word: literal examples, then agreement with the plain reference."""

import random
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.operators import reference_tokenizer as reference
from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.text.tokenizer import Tokenizer

EXAMPLES = [
    ("Oil PRICES rose.", "oil prices rose"),
    ("a I x é 中 of", "of"),
    ("Économie e\u0301conomie E\u0301CONOMIE", "économie"),
    ("Straße STRASSE STRAẞE", "strasse"),
    ("ΟΔΟΣ οδος Οδοσ", "οδος"),
    ("İstanbul ISTANBUL I\u0307stanbul ışık", "istanbul ışık"),
    ("Москва МОСКВА", "москва"),
    ("हिन्दी समाचार। \u095bमीन ज\u093cमीन", "हिन्दी समाचार ज\u093cमीन"),
    ("الاقتصـــاد، الاقتصاد كَتَبَ", "الاقتصاد كتب"),
    ("שָׁלוֹם שלום", "שלום"),
    ("தமிழ் செய்தி, বাংলা খবর", "தமிழ் செய்தி বাংলা খবর"),
    ("한국 \u1112\u1161\u11ab\u1100\u116e\u11a8", "한국"),
    ("中国经济，ｶﾞｽ価格。", "中国 国经 经济 ガス 価格"),
    ("央行的利率是5G网络G7峰会", "央行 利率 5g 网络 g7 峰会"),
    ("首相はサッカー・ワールドカップの人々と𠮷田を見た", "首相 サッカー ワールドカップ 人々 𠮷田"),
    ("详见www.example.com/a新闻", "详见 新闻"),
    ("ราคาน้ำมัน สูงขึ้น", "ราคาน้\u0e4d\u0e32มัน สูงขึ้น"),
    ("ﬁnance ＦＩＮＡＮＣＥ 𝐅𝐢𝐧𝐚𝐧𝐜𝐞 CO₂", "finance co2"),
    ("eco\u00adnomy eco\u200dnomy \ufeffeco\u2060nomy\u200f", "economy"),
    ("oil\u200bgas\u00a0coal—wind…sun", "oil gas coal wind sun"),
    ("Apple™ love❤\ufe0fwins 😀ok \u0301acute", "apple love wins ok acute"),
    ("OPEC's OPEC’s workers' 'quoted' they'll we've I'm", "opec workers quoted they we"),
    ("don't Don’t shouldn't've O'Brien O’Brien's rock'n'roll", "don't shouldn't o'brien rock'n'roll"),
    ("l'économie L’économie qu'aujourd'hui dell'Italia Dell's jusqu'à", "économie aujourd'hui italia dell"),
    ("1987 3.5 1,000 1990s 3rd 10m ٢٠٢٤ ½", ""),
    ("G7 H5N1 5G 3D COVID-19 Ｇ７", "g7 h5n1 5g 3d covid"),
    ("AT&T's P&G S&P 500 S&P500 M&A r&d PG&E dell'S&P", "at&t p&g s&p m&a r&d pg&e"),
    ("Dolce&Gabbana oil&gas Co&lt;XY> in&amp;out", "dolce gabbana oil gas co lt xy in amp out"),
    ("F-35 f35 B-52's G‑7 G7 H-1B Su-57 MiG-29 GPT-4o T-72B3", "f35 b52 g7 h1b su57 mig29 gpt4o t72b3"),
    ("С-400 Ту-22М3 МиГ-29", "с400 ту22м3 миг29"),
    ("Top-10 under-21 MID-2026 up-5 e-mail ב-15", "top under mid up mail"),
    ("3M 3M's “4K” 5g 5G", "3M 4K 5g"),
    ("$3m $3M £3M 3M€ 1.3M 2-3M 3m 5bn 5BN 10km 10M", ""),
    ("Türkiye Türkiye'nin TÜRKİYE’DE Türkiye'ye Türkiye'dekiler Türkiye'ydi", "türkiye"),
    ("Erdoğan'ın ABD'li Google'a FBI'ın Bankası'ndan F-35'leri X'te", "erdoğan abd google fbi bankası f35"),
    ("Shi'ite Hawai'i Qur'an quelqu'un l'Inde d'une", "shi'ite hawai'i qur'an quelqu'un inde une"),
    ("Kund:innen Kund*innen KUND_INNEN Kund/innen Ärzt*in", "kund:innen ärzt:in"),
    ("Lehrer:innenzimmer Update:In log_in note:inside", "lehrer:innenzimmer update in log note inside"),
    ("col·lecció COĿLECCIÓ d'intel·ligència oil·gas", "col·lecció intel·ligència oil gas"),
    ('צה"ל צה״ל צה”ל ח"כ ח"כים ב"הארץ" ג׳ורג׳', 'צה"ל ח"כ ח"כים הארץ ג\'ורג'),
    ("EE.UU. EE. UU. EEUU CC.OO. ee. uu", "eeuu ccoo ee uu"),
    ("ایران ايران کتاب كتاب أمريكا امريكا إسرائيل آسيا", "ايران كتاب امريكا اسرائيل اسيا"),
    ("țară ţară Ștefan Ştefan Пётр Петр Œuvre oeuvre", "țară ştefan петр oeuvre"),
    ("long-term snake_case and/or", "long term snake case and or"),
    ("U.S. US U.K.'s U.S.Army e.g. J. Smith end.Next", "us uk army eg smith end next"),
    ("see HTTPS://example.com/a-b?q=oil, WWW.example.org/gas (ftp://host) now", "see now"),
    ('<a href="http://example.com/é">link</a>', "href link"),
    ("mail:jo.o'neil+news@mail.example.co.uk, @handle", "mail handle"),
    ("www http Amazon.com", "www http amazon com"),
    ("ab\0cd\ud800ef\udc00\ud83dgh", "ab cd ef gh"),
    (f"{'a' * 128} {'b' * 129} {'я' * 64} {'ю' * 65}", f"{'a' * 128} {'я' * 64}"),
]


def vocabulary_of(*texts, stop_words=()):
    tokenizer = Tokenizer(stop_words, 10**6)
    return list(dict.fromkeys(tokenizer.words(tokenizer.encode(texts, grow=True).words)))


def unpack(bags):
    pairs = list(zip(bags.words.tolist(), bags.counts.tolist(), strict=True))
    spans = zip(bags.starts[:-1], bags.starts[1:], bags.unknown, strict=True)
    return [(pairs[start:end], unknown) for start, end, unknown in spans]


def assert_matches_reference(batches, stop_words=(), max_words=10**6):
    tokenizer, expected = Tokenizer(stop_words, max_words), reference.ReferenceTokenizer(stop_words, max_words)
    for texts, grow in batches:
        assert unpack(tokenizer.encode(texts, grow=grow)) == [expected.encode(text, grow=grow) for text in texts]
    assert tokenizer.words() == list(expected.ids)


@pytest.mark.parametrize(("text", "words"), EXAMPLES, ids=[ascii(text)[1:30] for text, _ in EXAMPLES])
def test_example(text, words):
    assert vocabulary_of(text) == words.split()
    assert list(dict.fromkeys(reference.split(text))) == words.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The WHO's IT chief told us who it is", "WHO IT chief"),
        ("US, EU, AI, WHO, IT", "US eu ai WHO IT"),
        ("U.S. u.s. US Us W.H.O.", "US WHO"),
        ("WHO SAYS IT IS THE END OF US AID", "end US aid"),
        ("IT RAINS\nThe WHO said", "rains WHO"),
        ("OPEC SAYS IT WILL CUT. Prices rose", "opec cut prices rose"),
        ("The IMF, WTO, WHO and US IT firms", "imf wto WHO US IT firms"),
        ("It is NOT THE end", "end"),
        ("ＷＨＯとIMFのIT予算", "WHO imf IT 予算"),
    ],
)
def test_acronyms_are_not_stop_words(text, words):
    assert vocabulary_of(text, stop_words=stop_words_for("en")) == words.split()
    assert_matches_reference([([text], True)], stop_words_for("en"))


def test_acronyms_survive_the_stop_words_of_other_languages():
    text = "L'UE a eu un AI Act, dit le MIT, mit der EU"
    assert vocabulary_of(text, stop_words=stop_words_for("de,fr")) == ["ue", "AI", "act", "MIT", "EU"]


def test_a_listed_acronym_is_stopped_by_an_entry_in_capitals_and_any_other_by_either():
    assert vocabulary_of("The WHO, who (AP) and IT", stop_words=["WHO", "it", "ap"]) == ["the", "and", "IT"]


def test_a_character_keeps_only_its_first_30_marks():
    assert vocabulary_of("x" + "\u0301" * 1000 + "yz") == ["x" + "\u0301" * 30 + "yz"]


def test_nothing_reaches_from_one_article_into_the_next():
    texts = ["cafe", "\u0301s'", "il www.", "one@", "two http://host", "three"]
    assert vocabulary_of(*texts) == ["cafe", "il", "www", "one", "two", "three"]
    assert vocabulary_of("EE.", "UU.") == ["ee", "uu"]
    assert vocabulary_of("BIG", "IT", "NEWS 中", "国", stop_words=["it"]) == ["big", "IT", "news"]


def test_words_are_found_at_every_alignment():
    texts = [" " * shift + f"U.S.A. o'brien's {'x' * 70} jo@host.org é{'y' * shift}" for shift in range(130)]
    assert_matches_reference([(texts, True)] + [([text], False) for text in texts])


def test_words_are_found_across_the_stretches_of_a_long_article():
    tricky = f"U.S.A. EE. UU. F-35's S&P500 Kund*innen o'brien's IT {'x' * 70} http://host/a-b www.3m.com 5G"
    texts = [f"{'oil ' * 470}{' ' * shift}{tricky}{mail} gas" for shift in range(180) for mail in ("", " a-b.c@host")]
    assert_matches_reference([([*texts, f"{'a-b.' * 2000}@host", "y" * 5000 + " gas"], True)], ["it"])


def test_every_assigned_character_matches_the_reference():
    characters = [c for c in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(c) not in ("Cn", "Co")]
    plain_runs = ("CJK UNIFIED", "HANGUL SYLLABLE")
    characters = [c for c in characters if ord(c) % 50 == 0 or not unicodedata.name(c, "").startswith(plain_runs)]
    assert_matches_reference([([f"{c}xa{c}b {unicodedata.normalize('NFD', c)}z" for c in characters], True)])


PIECES = [
    *"aAbdgGiIlsSuU15 .'’-_+%@:/<\"\n\0",
    *["www.", "://", "'s", "'ll", "l'", "qu'", "dell'", "u.s", ".a", "a@b", "oil", "x" * 15, "y" * 60, "я" * 8],
    *"éßİıΣςﬁＡ＇．™…½²٣\u00ad\u200b\u200d\u0301\u0307\u0323\u0338\u0345\ud800😀ﷺ",
    *"न\u093c\u094d\u093eெ\u0bbe\u1112\u1161\u11ab하ｶﾞ\u0e33",
    *"中国𠮷々的のカー\u064e\u0654\u05b8ا",
    *["&", "&t", "-35", "F-", "Su", "3M", "€", "ee.", "UU", "'nin", "'de", ":in", "*innen", "l·l", *'œёیأצה"'],
]
pieces = st.sampled_from(PIECES)
texts = st.lists(st.one_of(pieces, pieces, st.sampled_from(PIECES[:41]), st.characters()), max_size=40).map("".join)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(
    batches=st.lists(st.tuples(st.lists(texts, max_size=4), st.sampled_from([True, True, False])), max_size=3),
    stop_words=st.lists(texts, max_size=2),
    max_words=st.sampled_from([1000, 3, 0]),
)
def test_matches_the_reference(batches, stop_words, max_words):
    assert_matches_reference(batches, stop_words, max_words)


JOINT_PIECES = [
    *" .,-&':*_/\"$€·@35aeflMDıü中яצהב",
    *["'", "ee", "UU", ". ", "lt", "in", "IN", "innen", "l·l", "Su", "dell", "ler", "de", "ki", "'s", "www"],
]


def test_marks_inside_words_match_the_reference():
    generator = random.Random(0)
    texts = ["".join(generator.choices(JOINT_PIECES, k=generator.randint(2, 9))) for _ in range(60_000)]
    assert_matches_reference([(texts, True)])


HEADLINE_PIECES = [
    *"     \n.,'Aa1é中の",
    "IT",
    "WHO",
    "US",
    "it",
    "Who",
    "ＩＴ",
    "I.T",
    "OIL",
    "THE",
    "'S",
    "L'",
    "-" * 22,
]
headlines = st.lists(st.sampled_from(HEADLINE_PIECES), max_size=25).flatmap(
    lambda parts: st.sampled_from(["".join(parts), " ".join(parts)])
)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(texts=st.lists(headlines, max_size=4), stop_words=st.sampled_from([["it", "who", "us", "the"], ["IT"]]))
def test_acronyms_match_the_reference(texts, stop_words):
    assert_matches_reference([(texts, True)], stop_words)
