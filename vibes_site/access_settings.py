"""The settings of signing in and of the API. `settings` takes them all."""

import os
import sys
from datetime import timedelta

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By the pair, so that a stranger can lock out neither an operator nor a control room behind one address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "frontend/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

OIDC_ISSUER = os.environ.get("VIBES_OIDC_ISSUER", "")
OIDC_ROLES_CLAIM = os.environ.get("VIBES_OIDC_ROLES_CLAIM") or "roles"
OIDC_RP_SCOPES = os.environ.get("VIBES_OIDC_SCOPES") or "openid profile email"
OIDC_RP_SIGN_ALGO = "RS256"
OIDC_USE_PKCE = True
OIDC_TIMEOUT = 10
LOGIN_REDIRECT_URL_FAILURE = "/sign-in/?provider=refused"
if OIDC_ISSUER:
    try:
        OIDC_RP_CLIENT_ID = os.environ["VIBES_OIDC_CLIENT_ID"]
        OIDC_RP_CLIENT_SECRET = os.environ["VIBES_OIDC_CLIENT_SECRET"]
        OIDC_OP_AUTHORIZATION_ENDPOINT = os.environ["VIBES_OIDC_AUTHORIZATION_URL"]
        OIDC_OP_TOKEN_ENDPOINT = os.environ["VIBES_OIDC_TOKEN_URL"]
        OIDC_OP_USER_ENDPOINT = os.environ["VIBES_OIDC_USERINFO_URL"]
        OIDC_OP_JWKS_ENDPOINT = os.environ["VIBES_OIDC_JWKS_URL"]
    except KeyError as _missing:
        sys.exit(f"VIBES_OIDC_ISSUER is set, so {_missing.args[0]} must be too.")
    AUTHENTICATION_BACKENDS.append("accounts.oidc.Backend")

DATEX_COUNTRY, _, DATEX_PUBLISHER = (os.environ.get("VIBES_DATEX_PUBLISHER") or "zz:VIBES").partition(":")
if len(DATEX_COUNTRY) != 2 or not DATEX_PUBLISHER:
    sys.exit("VIBES_DATEX_PUBLISHER must be a two-letter country code and your national identifier, as in nl:EXAMPLE.")

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.api.auth.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["accounts.api.auth.Allowed"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.api.throttle.ForEachHolder"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "accounts.api.pagination.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "accounts.api.errors.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "accounts.api.errors.handle",
    # So that an error which repeats a lone surrogate from the request can still be encoded.
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "VIBES",
    "DESCRIPTION": "Incidents that expressway cameras see. Send a key as `Authorization: Bearer KEY`.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["accounts.api.auth.Allowed"],
    # Enums stay where they are used, since several fields share a name.
    "POSTPROCESSING_HOOKS": [],
}
