from itertools import product

import pytest

from reviews.domain.self_review import refusal, work_of_item

OWN, APPEAL = "This is your own work", "This is an appeal against your decision"


def why_not(submitter, filed_by, appealed_against, colleagues, *, allow_self_review=False):
    work = work_of_item(submitter, filed_by, appealed_against)
    refused = refusal(work, "me", colleagues=colleagues, allow_self_review=allow_self_review)
    return refused and refused.message.partition(",")[0]


@pytest.mark.parametrize(
    ("submitter", "filed_by", "appealed_against", "colleagues", "expected"),
    [
        pytest.param("me", "me", None, [], None, id="the only moderator reviews their own"),
        pytest.param("me", "me", None, ["ann"], OWN, id="an author yields to a colleague"),
        pytest.param("me", "ann", None, ["ann"], OWN, id="even to the one who filed it"),
        pytest.param("ann", "me", None, ["ann"], None, id="so the filer decides, if there are just two"),
        pytest.param("ann", "me", None, ["ann", "bob"], OWN, id="but yields to a third"),
        pytest.param("cat", "cat", "me", ["ann"], APPEAL, id="a colleague hears an appeal"),
        pytest.param("ann", "ann", "me", ["ann"], None, id="unless it is that colleague's"),
    ],
)
def test_a_moderator_yields_to_a_better_placed_colleague(
    submitter, filed_by, appealed_against, colleagues, expected
):
    assert why_not(submitter, filed_by, appealed_against, colleagues) == expected


def test_allowing_self_review_does_not_let_a_moderator_hear_an_appeal_against_themselves():
    assert why_not("me", "me", None, ["ann"], allow_self_review=True) is None
    assert why_not("me", "me", "me", ["ann"], allow_self_review=True) == APPEAL


@pytest.mark.parametrize("moderators", [{"ann"}, {"ann", "bob"}, {"ann", "bob", "cat"}])
def test_somebody_may_always_decide_and_only_those_concerned_are_refused(moderators):
    for people in product([None, "contributor", *moderators], repeat=3):
        work = work_of_item(*people)
        refused = {
            moderator
            for moderator in moderators
            if refusal(work, moderator, colleagues=moderators - {moderator}, allow_self_review=False)
        }

        assert refused < moderators
        assert all(work.concerns(moderator) for moderator in refused)
