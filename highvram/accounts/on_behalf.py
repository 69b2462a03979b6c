"""A moderator may file an item on behalf of the person whose work it is."""

from highvram.accounts.models import User
from records.domain.errors import Invalid
from records.domain.values import shown
from records.infra.actors import require
from reviews.domain.permissions import DECIDE


def resolve_on_behalf_of(actor: User, name: str) -> User:
    require(actor, DECIDE)  # first, or anyone could ask which names exist
    if user := User.objects.filter(username__iexact=name, is_active=True).first():
        return user
    raise Invalid.at("/on_behalf_of", f"There is no account named {shown(name)}.")
