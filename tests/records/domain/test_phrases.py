import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from records.domain import redaction
from records.domain.fields import CONTENT, with_value
from records.domain.phrases import Phrase, Scope, Scrubber
from tests.support.builders import a_record

NAME = 'Zoë d\'Arc & "co" <z_1@example.org>'


def erased(old, new, path="source.excerpt"):
    before = with_value(a_record().content, path, old)
    erasure = redaction.erasure_of([before], with_value(before, path, new), [path], [])
    return {phrase.text: phrase.reach.value for phrase in erasure.phrases}


@pytest.mark.parametrize(
    "spelled",
    [
        NAME.upper(),
        NAME.replace(" ", "\n  "),
        NAME.replace('"', '""'),
        NAME.replace("_", "\\_"),
        json.dumps(NAME)[1:-1],
        repr(NAME)[1:-1],
        html.escape(NAME),
        quote(NAME),
        quote_plus(NAME),
    ],
)
def test_a_phrase_is_found_however_a_store_spells_it(spelled):
    assert Scrubber([Phrase(NAME)]).text(f"a\\n{spelled}, b") == "a\\n[removed], b"
    assert Scrubber([Phrase(NAME)]).may_be_in(json.dumps({"note": spelled}).encode())


def test_a_quotation_cut_short_is_found_and_a_longer_word_is_not():
    scrubber = Scrubber([Phrase(NAME), Phrase("Ann Lee"), Phrase("山田太郎"), Phrase("removed")])

    assert scrubber.text(f"Not '{NAME[:15]}…' at all…") == "Not '[removed]…' at all…"
    assert scrubber.text("Joann Lee, Ann Leeds, Ann Lee") == "Joann Lee, Ann Leeds, [removed]"
    assert scrubber.text("これは山田太郎です") == "これは[removed]です"


def test_what_is_erased_follows_from_what_the_new_value_leaves_out():
    assert erased("Run by Ann Lee at home", "Run at home") == {
        "by Ann Lee": "everywhere",
        "Ann Lee": "everywhere",
    }
    assert erased("Run by Al at home", "Run at home")["Al"] == "source"
    assert erased("Run at home", "Run at home, twice") == {}
    assert erased("Al", None, "source.author") == {"Al": "source"}
    assert erased("jsmith", None, "source.author") == {"jsmith": "everywhere"}
    assert erased("2048", None) == {"2048": "field"}
    assert erased("Call +44 20 7946 0000 now", None)["+44 20 7946 0000"] == "everywhere"
    assert erased(["Ann Lee did it", "Kept"], ["Kept"], "source.notes") == {"Ann Lee did it": "everywhere"}
    assert erased(["Ann Lee", "Not Ann Lee's"], ["Not Ann Lee's"], "source.notes") == {}


@settings(max_examples=40)
@given(
    st.sampled_from(["value", "tokens", "generation", "100.0", "exact", "example.org", "row"])
    | st.text(min_size=1)
)
def test_whatever_is_erased_a_record_stays_valid_and_keeps_its_ids_and_figure(text):
    content = a_record("row", changes={"profile.workload.settings": {"value": "tokens"}}).content
    phrases = [Phrase(text.strip(), Scope.EVERYWHERE)] if text.strip() else []

    cleaned, problems = Scrubber(phrases).json(content), []

    CONTENT.read(cleaned, "", problems)
    assert problems == []
    assert all(cleaned[key] == content[key] for key in ("id", "metric", "value", "unit", "qualifier"))
    assert cleaned["source"]["key"] == content["source"]["key"]


def test_a_phrase_answers_to_its_old_attribute_names():
    phrase = Phrase("Ann Lee of Long Lane")

    with pytest.deprecated_call():
        assert (phrase.stump, phrase.without_stumps("Ann Lee of Lo…")) == ("Ann Lee of", "[removed]…")
