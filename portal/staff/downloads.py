"""Sending an admin a stored file, on the record."""

from django.contrib import messages
from django.db.models import Model
from django.http import FileResponse, Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from portal import blobs
from portal.staff import audit
from portal.staff.operation import url_of


def download(
    request: HttpRequest, row: Model, digest: str, *, name: str, what: str
) -> HttpResponseBase:
    if not digest:
        raise Http404
    try:
        file = blobs.open_blob(digest)
    except OSError as error:
        messages.error(request, str(error))
        return redirect(url_of(row))
    audit.saw(request, row, f"Downloaded {what}.")
    return FileResponse(
        file, as_attachment=True, filename=name, content_type="application/octet-stream"
    )
