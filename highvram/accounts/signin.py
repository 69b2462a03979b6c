"""How django-allauth signs people up and in here."""

import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.account.stages import EmailVerificationStage
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse

from highvram.accounts import roles, throttling
from highvram.accounts.models import User

logger = logging.getLogger(__name__)


class VerifyOwnSignup(EmailVerificationStage):  # type: ignore[misc]
    """The operator vouches for the accounts that they make, which may have no address at all."""

    def handle(self) -> tuple[HttpResponse | None, bool]:
        if self.login.user is not None and not self.login.user.signed_up:
            return None, True
        verdict: tuple[HttpResponse | None, bool] = super().handle()
        return verdict


def _public(link: str) -> str:
    return link if settings.MAIL_LINKS_FOLLOW_REQUEST else settings.BASE_URL + urlsplit(link).path


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def get_login_stages(self) -> list[str]:
        theirs, ours = "allauth.account.stages.EmailVerificationStage", f"{__name__}.VerifyOwnSignup"
        return [ours if stage == theirs else stage for stage in super().get_login_stages()]

    def get_client_ip(self, request: HttpRequest) -> str:
        return throttling.address(request)

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return bool(settings.SIGNUP_OPEN)

    def save_user(self, request: HttpRequest, user: User, form: BaseForm, commit: bool = True) -> User:
        user.signed_up, user.credit = True, form.cleaned_data["credit"]
        with transaction.atomic():
            super().save_user(request, user, form, commit=False)
            roles.set_roles(user, [roles.CONTRIBUTOR])
        return user

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        throttling.clear_failures(user)  # whoever needed a reset has probably locked themselves out

    def can_delete_email(self, email_address: EmailAddress) -> bool:
        return not email_address.verified and bool(super().can_delete_email(email_address))

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Sent at once, not through the outbox: the reader is waiting, and the links are secrets."""
        throttling.ACCOUNT_MAILS.spend(email.lower())
        links = {name: _public(link) for name, link in context.items() if name.endswith("_url")}
        try:
            super().send_mail(template_prefix, email, context | links)
        except OSError as error:  # SMTP's errors are among these
            logger.error("An account mail was not sent: %s", type(error).__name__)
            messages.error(self.request, "The site cannot send mail just now. Ask for it again in a while.")
