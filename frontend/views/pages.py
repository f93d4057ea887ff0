"""What the pages that list things share."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.access import Access
from cameras.models import Camera

PAGE_SIZE = 60


def page_of(request: HttpRequest, rows: QuerySet[Any] | list[Any]) -> "Page[Any]":
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def camera_names(access: Access, **filters: Any) -> dict[int, str]:
    return dict(access.limit(Camera.objects.filter(**filters).order_by("name"), "group").values_list("pk", "name"))
