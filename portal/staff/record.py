"""Admin pages for rows that no form may edit: a list, a page of our own, and operations."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import URLPattern, path

from portal.staff.lists import ListAdmin, moment
from portal.staff.operation import Operation, Row, name_of


class RecordAdmin(ListAdmin[Row]):
    template: ClassVar[str]
    operations: ClassVar[Sequence[type[Operation[Any]]]] = ()

    def details(self, request: HttpRequest, row: Row) -> dict[str, Any]:
        """What `template` needs besides the row."""
        return {}

    def pages(self) -> list[URLPattern]:
        """Further pages, each from `route`."""
        return []

    @admin.display(ordering="created_at", description="Added (UTC)")
    def added(self, row: Any) -> str:
        return moment(row.created_at)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True  # There is one kind of admin, and the site lets nobody else in.

    def has_view_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        operations = [
            self.route(f"<str:object_id>/{each.name}/", self._view_of(each), each.name)
            for each in self.operations
        ]
        return [*self.pages(), *operations, *super().get_urls()]

    def route(self, pattern: str, view: Callable[..., HttpResponseBase], name: str) -> URLPattern:
        name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        return path(pattern, self.admin_site.admin_view(view), name=name)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        row = self.row(request, object_id)
        operations = (each(request, row) for each in self.operations)
        context = {"row": row, "operations": [each for each in operations if each.offered()]}
        return self.draw(
            request, self.template, {"title": name_of(row), **context, **self.details(request, row)}
        )

    def _view_of(self, operation: type[Operation[Row]]) -> Callable[..., HttpResponse]:
        def view(request: HttpRequest, object_id: str) -> HttpResponse:
            return operation(request, self.row(request, object_id)).respond()

        return view
