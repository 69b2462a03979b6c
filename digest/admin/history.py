"""Who changed an issue, with the editor's text before and after, in full."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from django.contrib.auth import get_user_model
from django.http import HttpResponse

from digest.admin.screen import Screen
from digest.content.schema import PICK_SECTIONS, Pick


def _pick(pick: Pick) -> str:
    heading = f"{PICK_SECTIONS[pick['section']]}: {pick['title']}"
    return "\n".join(filter(None, (heading, pick["url"], pick["record"], pick["note"])))


def _texts(row: Any) -> dict[str, str]:
    if row is None:
        return {}
    picks = {f"Pick {place}": _pick(pick) for place, pick in enumerate(row.picks, 1)}
    return {"Headline": row.headline, "Introduction": row.introduction, "Workshop": row.workshop_url, **picks}


def _differences(before: Any, after: Any) -> Iterator[tuple[str, str, str]]:
    old, new = _texts(before), _texts(after)
    for name in new | old:
        if old.get(name, "") != new.get(name, ""):
            yield name, old.get(name, ""), new.get(name, "")


def history(screen: Screen) -> HttpResponse:
    rows = list(screen.issue.history.order_by("-history_id"))
    people = get_user_model().objects.filter(pk__in={row.history_user_id for row in rows} - {None})
    names: dict[Any, str] = {person.pk: person.get_username() for person in people}
    names[None] = "The operator"
    steps = [
        (row, names.get(row.history_user_id, "A former editor"), list(_differences(before, row)))
        for row, before in zip_longest(rows, rows[1:])
    ]
    return screen.show("history", steps=steps)
