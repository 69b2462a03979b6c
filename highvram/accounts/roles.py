"""Roles are groups. What each may do is set here, and written to the database by `init`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from allauth.account.models import EmailAddress
from django.contrib.auth.models import Group, Permission
from django.core.exceptions import ValidationError
from django.db import transaction

from highvram.accounts.models import User
from records.domain.errors import Invalid, NotAllowed

CONTRIBUTOR, MODERATOR, EDITOR, ADMIN = "contributor", "moderator", "editor", "admin"
PERMISSIONS: dict[str, tuple[str, ...]] = {
    CONTRIBUTOR: ("reviews.submit",),
    MODERATOR: (
        "reviews.submit",
        "reviews.decide",
        "reviews.view_*",
        "records.seal",
        "records.view_revision",
        "records.view_logentry",
        "records.view_snapshot",
        "records.*_hardware",
        "records.*_knownmodel",
        "records.*_wanted*",
        "reviews.*_cannedreason",
    ),
    EDITOR: ("reviews.submit", "digest.*", "web.*"),
    ADMIN: ("*",),
}
MEANINGS = {
    CONTRIBUTOR: "submits figures and proposes corrections",
    MODERATOR: "also decides items, labels records and seals snapshots",
    EDITOR: "contributes, publishes the digest and edits the site's text",
    ADMIN: "all of these; also manages accounts and redacts records",
}


def sync() -> None:
    named = {
        f"{p.content_type.app_label}.{p.codename}": p
        for p in Permission.objects.select_related("content_type")
    }
    for role, patterns in PERMISSIONS.items():
        group, _ = Group.objects.get_or_create(name=role)
        group.permissions.set(named[name] for name in named if any(fnmatchcase(name, p) for p in patterns))


def of(user: User) -> list[str]:
    held = {group.name for group in user.groups.all()}
    return [role for role in PERMISSIONS if role in held]


def set_roles(user: User, roles: Iterable[str], *, why: str = "") -> None:
    """Saves the user too. An admin has every role."""
    names = set(roles)
    with transaction.atomic():
        user.is_staff = bool(names - {CONTRIBUTOR})
        if user._state.adding:
            user.save()
        with user.without_history():  # or one change would be three rows: the user, roles lost, roles gained
            user.groups.set(Group.objects.filter(name__in=PERMISSIONS if ADMIN in names else names))
        vars(user)["_change_reason"] = why or None
        user.save()


def create_user(name: str, roles: Iterable[str], *, password: str | None = None, email: str = "") -> User:
    """An account made by the operator, who vouches for its address. It can sign in at once."""
    if User.objects.filter(username__iexact=name).exists():
        raise NotAllowed(f"There is already an account named {name}.")
    if email and EmailAddress.objects.filter(email=email.lower(), verified=True).exists():
        raise NotAllowed(f"Another account has the address {email}.")
    user = User(username=name, email=email.lower())
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from None
    with transaction.atomic():
        set_roles(user, roles)
        if email:
            EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=True)
    return user
