"""The API's root. Each package adds its own router."""

import functools
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema

from portal.errors import Refusal

Json = dict[str, Any]


class _Api(NinjaAPI):
    def get_openapi_schema(self, **where: Any) -> OpenAPISchema:
        return self._schema

    @functools.cached_property
    def _schema(self) -> OpenAPISchema:
        return super().get_openapi_schema()


api = _Api(title="RExBench API", version="1", urls_namespace="api")


@api.exception_handler(Refusal)
def _refused(request: HttpRequest, refusal: Refusal | type[Refusal]) -> HttpResponse:
    return api.create_response(request, {"detail": str(refusal)}, status=400)
