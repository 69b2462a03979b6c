from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from highvram.http import idempotency
from reviews.models import Item
from tests.support.builders import a_document, a_user, publish

KEY = {"Idempotency-Key": "first try"}


def test_a_retry_gets_the_first_result_and_files_nothing(api, contributor):
    client, document = api(contributor), a_document()

    first, again = (client.post("submissions/", document, **KEY) for _ in range(2))

    assert (again.status_code, again.content, again["Idempotent-Replayed"]) == (201, first.content, "true")
    assert Item.objects.count() == 1


def test_a_key_belongs_to_one_request_of_one_account_for_one_day(api, contributor):
    client, document = api(contributor), a_document()
    client.post("submissions/", document, **KEY)

    for path, body in (("submissions/", a_document()), ("corrections/", document)):
        reused = client.post(path, body, **KEY)
        assert (reused.status_code, reused.json()["code"]) == (422, "idempotency_key_reused")
    assert api().post("submissions/", document, **KEY).status_code == 401
    assert api(a_user()).post("submissions/", document, **KEY).status_code == 201
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        idempotency.delete_expired()
    assert client.post("submissions/", document, **KEY).status_code == 201
    assert Item.objects.count() == 3


def test_a_refusal_does_not_use_up_its_key(api, contributor):
    client = api(contributor)

    assert client.post("submissions/", {"sources": []}, **KEY).status_code == 400
    assert client.post("submissions/", a_document(), **KEY).status_code == 201
    assert client.post("submissions/", a_document(), **{"Idempotency-Key": "k" * 256}).status_code == 400


def test_a_moderators_retry_is_not_told_that_it_is_stale(api, moderator):
    client, path = api(moderator), f"records/{publish().id}/retract/"

    answers = [client.post(path, {"revision": 1, "reason": "Misread."}, **KEY) for _ in range(2)]

    assert [(answer.status_code, answer.json()["revision"]) for answer in answers] == [(200, 2)] * 2


@pytest.mark.django_db(transaction=True)
def test_repeats_that_arrive_together_file_one_item(api, contributor):
    clients, document, together = [api(contributor) for _ in range(4)], a_document(), Barrier(4)

    def send(client):
        together.wait()
        try:
            return client.post("submissions/", document, **KEY).json()["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, clients)) == {Item.objects.get().pk}
