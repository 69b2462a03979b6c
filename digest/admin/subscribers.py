from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from digest import erasure
from digest.models import Subscriber
from records.admin.bases import ReadOnlyAdmin


@admin.register(Subscriber)
class SubscriberAdmin(ReadOnlyAdmin):
    """An editor can take an address off the list. Only its owner can put it on."""

    list_display = fields = ("email", "status", "asked_at", "confirmed_at")
    list_filter = ("status",)
    search_fields = ("email",)

    def has_delete_permission(self, request: HttpRequest, obj: Subscriber | None = None) -> bool:
        return request.user.has_perm("digest.delete_subscriber")

    def delete_model(self, request: HttpRequest, obj: Subscriber) -> None:
        erasure.delete_subscribers(Subscriber.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Subscriber]) -> None:
        erasure.delete_subscribers(queryset)
