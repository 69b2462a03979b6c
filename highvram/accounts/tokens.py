import secrets
from hashlib import sha256

from django.db.models import QuerySet

from highvram.accounts.models import ApiToken, User
from records.domain.errors import NotAllowed, NotFound
from records.infra.cached_queries import cached_query

MAX_TOKENS = 100


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def create(user: User, name: str) -> str:
    token = f"hv_{secrets.token_hex(24)}"
    ApiToken.objects.create(user=user, name=name, sha256=_digest(token))
    return token


def create_own(user: User, name: str) -> str:
    """A name is used once, so that its owner can tell tokens apart, and reloading the page makes no second."""
    if user.tokens.filter(name=name).exists():
        raise NotAllowed("You already have a token of this name. If you have lost it, revoke it first.")
    if user.tokens.count() >= MAX_TOKENS:
        raise NotAllowed(f"An account can have {MAX_TOKENS} tokens. Revoke one first.")
    return create(user, name)


def revoke(user: User, token_id: int) -> None:
    deleted, _ = user.tokens.filter(pk=token_id).delete()
    if not deleted:
        raise NotFound("You have no such token. It may already be revoked.")


@cached_query
def _owners(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__sha256=digest, is_active=True)


def owner(token: str) -> User | None:
    return next(iter(_owners(_digest(token))), None)
