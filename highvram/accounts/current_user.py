from typing import cast

from django.http import HttpRequest

from highvram.accounts.models import User


def signed_in(request: HttpRequest) -> User:
    """The user, in a view that has made sure that there is one."""
    return cast(User, request.user)
