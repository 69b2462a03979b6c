import pytest

from tests.support.markup import Page


@pytest.fixture
def read(client, db):
    return lambda url, status=200: Page(client.get(url), status)
