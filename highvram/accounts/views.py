"""The account pages that django-allauth does not bring."""

import orjson
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from highvram.accounts import throttling, tokens
from highvram.accounts.current_user import signed_in
from highvram.accounts.forms import ErasureForm, ProfileForm, TokenForm
from highvram.privacy import account_erasure, data_export
from records.domain.errors import NotAllowed
from reviews import queries
from reviews.domain.workflow import OPEN
from reviews.services import outbox


@never_cache
@login_required
def profile(request: HttpRequest) -> HttpResponse:
    user, data = signed_in(request), request.POST if request.method == "POST" else None
    form = ProfileForm(data, instance=outbox.preference(user), initial={"credit": user.credit})
    if form.is_valid():
        with transaction.atomic():
            form.save()
            user.credit = form.cleaned_data["credit"]
            user.save(update_fields=["credit"])
        messages.success(request, "Saved.")
        return redirect("account")
    return render(request, "accounts/profile.html", {"form": form})


@never_cache
@login_required
def api_tokens(request: HttpRequest) -> HttpResponse:
    user, made = signed_in(request), None
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            # Shown in this response: after a redirect it would have to wait in the session or a cookie.
            made, form = tokens.create_own(user, form.cleaned_data["name"]), TokenForm()
        except NotAllowed as refusal:
            form.add_error("name", refusal.message)
    return render(
        request, "accounts/tokens.html", {"form": form, "made": made, "tokens": user.tokens.order_by("pk")}
    )


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke(signed_in(request), token_id)
    messages.success(request, "That token no longer works.")
    return redirect("account-tokens")


@require_safe
@never_cache
@login_required
def download(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    throttling.DOWNLOADS.spend(str(user.pk))
    data = orjson.dumps(data_export.account_data(user), option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z)
    saved_as = {"Content-Disposition": 'attachment; filename="highvram-account.json"'}
    return HttpResponse(data, content_type="application/json", headers=saved_as)


@never_cache
@sensitive_post_parameters()
@login_required
def your_data(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), ErasureForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        account_erasure.erase(user)
        auth.logout(request)
        messages.success(request, "Your account is erased.")
        return redirect("/")
    still_open = queries.owned_by(user).filter(submitter=user, status__in=OPEN).count()
    return render(request, "accounts/data.html", {"form": form, "still_open": still_open})
