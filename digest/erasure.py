"""Deleting a subscriber's address from everything that the digest has stored."""

from django.db import transaction
from django.db.models import QuerySet

from digest.models import Delivery, Subscriber


def delete_subscribers(subscribers: QuerySet[Subscriber]) -> None:
    """Delete subscribers, and the mail still queued for them. Past deliveries stay as nameless counts."""
    with transaction.atomic():
        theirs = Delivery.objects.filter(subscriber__in=subscribers)
        theirs.filter(status=Delivery.Status.PENDING).delete()
        theirs.update(detail="")
        subscribers.delete()


def erase_address(email: str) -> None:
    delete_subscribers(Subscriber.objects.filter(email=email.strip().lower()))
