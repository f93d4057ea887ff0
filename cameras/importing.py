"""Cameras in bulk: every row is checked, and either all are stored or none is."""

from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts import audit
from accounts.access import Access
from accounts.models import Role, Scope
from cameras import administration, services, sheets
from cameras.models import Camera
from inference.errors import InputError
from inference.tables import keyword

SHOWN = ("name", "road", *sheets.NUMBERS, "time_zone", "group", "url", "enabled")


@dataclass
class Row:
    """`camera` is as it would be stored, less its credentials."""

    row: int
    action: str = "error"
    camera: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    stored: bool
    rows: list[Row]
    ignored_columns: list[str]


def import_cameras(access: Access, data: bytes, *, store: bool) -> Outcome:
    """A row whose name exists changes that camera, and its empty cells change nothing."""
    access.require(Role.ADMINISTRATOR, Scope.CAMERAS)
    try:
        sheet, mark = sheets.read(data)
    except InputError as error:
        raise ValidationError({"file": str(error)}) from None
    known = {camera.name: camera for camera in access.limit(Camera.objects.all(), "group")}
    first_rows: dict[str, int] = {}
    existing = {camera.group for camera in known.values()}
    groups = {keyword(group): group for group in existing}
    rows, writes = [], []
    for number, cells in sheet.rows:
        row, fields = Row(number), {}
        rows.append(row)
        for column, cell in cells.items():
            try:
                fields[column] = sheets.value(column, cell, mark)
            except ValueError as error:
                row.errors[column] = [str(error)]
        name = fields.get("name", "")
        if name and first_rows.setdefault(name.casefold(), number) != number:
            row.errors["name"] = [f"Row {first_rows[name.casefold()]} has this name too."]
        group = fields.get("group", "")
        # Groups decide who sees a camera, so `North` and `north` must not quietly become two.
        if group and group not in existing and (usual := groups.setdefault(keyword(group), group)) != group:
            row.errors["group"] = [f"{group!r} is nearly the group {usual!r}. Spell them alike."]
        if list(cells) == ["name"] and not row.errors:
            row.errors["row"] = ["The row has a name and nothing else. If it is a remark, remove it."]
        _check(access, row, known.get(name) or Camera(), fields)
        writes.append((known.get(name), fields))
    stored = store and not any(row.errors for row in rows)
    if stored:
        with transaction.atomic():
            for row, (camera, fields) in zip(rows, writes, strict=True):
                if row.action != "unchanged":
                    administration.save_camera(access, camera, **fields)
            audit.record(access, "camera.import", rows=len(rows))
    return Outcome(stored, rows, sheet.ignored_columns)


def _check(access: Access, row: Row, camera: Camera, fields: dict[str, Any]) -> None:
    before = [getattr(camera, name) for name in (*SHOWN, "credentials")]
    try:
        services.prepare_camera(camera, **fields)
        administration.check_group(access, camera.group)
    except ValidationError as error:
        # A coordinate that could not be read is not also missing.
        found = {"row" if name == "__all__" else name: texts for name, texts in error.message_dict.items()}
        row.errors = {name: texts for name, texts in found.items() if name != "row" or not row.errors} | row.errors
    row.camera = {name: getattr(camera, name) for name in SHOWN}
    if not row.errors:
        changed = before != [getattr(camera, name) for name in (*SHOWN, "credentials")]
        row.action = "add" if camera.pk is None else "change" if changed else "unchanged"
