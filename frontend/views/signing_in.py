from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from accounts import first_start
from accounts.forms import FirstAdministratorForm


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": _("The username or password is wrong.")}


class SignInView(LoginView):
    authentication_form = SignInForm
    template_name = "frontend/sign_in.html"
    extra_context = {"is_first_start": first_start.is_first_start, "has_provider": lambda: bool(settings.OIDC_ISSUER)}


@login_not_required
@never_cache
def create_administrator(request: HttpRequest, token: str) -> HttpResponse:
    if not first_start.link_is_valid(token):
        return render(request, "frontend/dead_link.html", {"is_first_start": first_start.is_first_start()}, status=410)
    form = FirstAdministratorForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
        return redirect("incidents")
    return render(request, "frontend/first_start.html", {"form": form})
