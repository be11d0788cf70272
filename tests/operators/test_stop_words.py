import subprocess
import sys

import pytest
import stopwordsiso

from topicwire.operators.text.stop_words import stop_words_for
from topicwire.operators.text.tokenizer import Tokenizer

NEWS_WORDS = "interest world state research computer bill fire home million right won haven"


@pytest.mark.parametrize(
    ("language", "text", "kept"),
    [
        ("en", f"It's the {NEWS_WORDS} that they wouldn’t and can't, but would", NEWS_WORDS),
        ("en", "The U.S. in May", "US may"),
        ("en", "Bank says it could also cut just amid what he said would be a mine strike", "bank cut mine strike"),
        ("fr", "Selon cette source, les avions dont il a aussi fait état", "source avions état"),
        ("sv", "Regeringen ska enligt honom också höja skatten", "regeringen höja skatten"),
        ("vi", "Chính phủ và nhà nước của họ", "chính phủ nhà nước"),
        ("fr, EN", "The oil et le gaz", "oil gaz"),
        ("fr", "L'État et la droite qu'il a", "état droite"),
        ("de", "Die Menschen und das Recht, daß", "menschen recht"),
        ("es", "El empleo y el poder del Estado", "empleo poder estado"),
        ("el", "Αυτή είναι η κυβέρνηση από την Αθήνα", "κυβέρνηση αθήνα"),
        ("pl", "Rząd, który według niego będzie miał czas", "rząd czas"),
        ("ru", "Всё это также сказал министр", "министр"),
        ("ro", "Guvernul și țara şi această lege", "guvernul țara lege"),
        ("ar", "قال علي إن الحكومة على حق", "علي الحكومة حق"),
        ("fa", "دولت برای این مردم است", "دولت مردم"),
        ("id", "Pemerintah dan masalah waktu yang tersebut", "pemerintah masalah waktu"),
        ("hi", "भारत की सरकार", "भारत सरकार"),
    ],
)
def test_function_words_go_and_news_words_stay(language, text, kept):
    assert Tokenizer(stop_words_for(language), 100).spell(text) == kept.split()


def test_every_list_shares_many_words_with_an_independent_one():
    for language in stopwordsiso.langs():
        words, theirs = stop_words_for(language), stopwordsiso.stopwords(language)
        assert words == tuple(sorted(set(words)))
        assert len(theirs.intersection(words)) > max(10, min(len(words), len(theirs)) / 4), language


@pytest.mark.parametrize(("spelling", "code"), [("EN", "en"), ("en-GB", "en"), ("pt_BR", "pt")])
def test_case_and_region_are_ignored(spelling, code):
    assert stop_words_for(spelling) == stop_words_for(code)


@pytest.mark.parametrize("language", ["xx", "", "english"])
def test_an_unknown_language_names_the_known_ones(language):
    with pytest.raises(ValueError, match=f"{language!r}.* de, el, en, "):
        stop_words_for(language)


def test_numba_is_not_loaded():
    script = (
        "import sys, topicwire.operators.text.stop_words as s; s.stop_words_for('en'); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
