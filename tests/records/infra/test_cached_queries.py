"""A query that is compiled once gives what the ORM would, whatever its values."""

import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from highvram.accounts.models import ApiToken, User
from records.infra.cached_queries import cached_query
from tests.support.builders import a_user

AWKWARD = ["100%s", "it's", "/* values */", "%(x)s"]


def tokens(names, owner, before, least, *, newest_first=False):
    tokens.built += 1
    found = ApiToken.objects.filter(name__in=names, pk__gte=least).exclude(name="fixed %s")
    found = found if owner is None else found.filter(user__in=owner)
    return (
        found.filter(created_at__lt=before).select_related("user").order_by("-pk" if newest_first else "pk")
    )


@pytest.fixture
def people(db):
    tokens.built, made = 0, [a_user("contributor"), a_user("moderator")]
    for place, name in enumerate([*AWKWARD, "fixed %s"]):
        ApiToken.objects.create(user=made[place % 2], name=name, sha256=name)
    return made


def test_it_gives_the_orms_rows_and_is_built_once_for_each_kind_of_argument(people):
    cached, soon = cached_query(tokens), timezone.now() + timedelta(hours=1)
    first = ApiToken.objects.earliest("pk").pk
    questions = [
        ([*AWKWARD, "fixed %s"], [people[0].pk], soon, 0),
        (AWKWARD[1:], [person.pk for person in people], soon, first + 2),
        (AWKWARD, [people[1].pk], soon - timedelta(days=1), 0),
    ]

    found = [cached(*question) for question in questions]

    assert tokens.built == 1
    assert found == [list(tokens(*question)) for question in questions]
    assert list(map(len, found)) == [2, 2, 0]
    assert [(row.user, row.created_at.tzinfo is None) for row in found[0]] == [(people[0], False)] * 2
    assert cached(AWKWARD, None, soon, 0, newest_first=True) == list(tokens(AWKWARD, None, soon, 0))[::-1]


def test_every_call_asks_the_database_but_for_an_empty_list(people):
    cached, soon = cached_query(tokens), timezone.now() + timedelta(hours=1)
    assert len(cached(AWKWARD, None, soon, 0)) == 4
    ApiToken.objects.filter(name=AWKWARD[0]).delete()

    with CaptureQueriesContext(connection) as captured:
        counts = [len(cached(names, None, soon, 0)) for names in (AWKWARD, [], {AWKWARD[1], None})]

    assert (counts, len(captured)) == ([3, 0, 1], 2)


@pytest.mark.parametrize(("least", "count"), [(10**30, 0), (-(10**30), 4), (2**63 - 1, 0)])
def test_a_number_too_large_for_the_database_is_no_error(people, least, count):
    assert len(cached_query(tokens)(AWKWARD, None, timezone.now(), least)) == count


def test_another_thread_uses_its_own_connection(transactional_db):
    named = cached_query(lambda name: User.objects.filter(username=name).values_list("pk", flat=True))
    person, found = a_user("contributor"), []
    assert named("nobody") == []

    def ask():
        with CaptureQueriesContext(connection) as captured:
            found.append((named(person.username), len(captured)))
        connection.close()

    thread = threading.Thread(target=ask)
    thread.start()
    thread.join()

    assert found == [([person.pk], 1)]


@pytest.mark.postgresql
def test_a_lock_outside_a_transaction_is_still_refused(transactional_db):
    locked = cached_query(lambda name: User.objects.filter(username=name).select_for_update())
    with transaction.atomic():
        assert locked("nobody") == []

    with pytest.raises(transaction.TransactionManagementError):
        locked("nobody")
