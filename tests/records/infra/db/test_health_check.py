import psycopg
import pytest
from django.db import close_old_connections, connection

from records.infra.db import sql


@pytest.mark.postgresql
def test_a_connection_that_the_server_has_just_ended_is_replaced(transactional_db, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", 600)  # as a site has it

    def request():
        close_old_connections()
        return sql.select("SELECT pg_backend_pid()")[0][0]

    first, second = request(), request()
    with psycopg.connect(connection.connection.info.dsn) as other:
        other.execute("SELECT pg_terminate_backend(%s, 5000)", [second])

    assert first == second != request()
