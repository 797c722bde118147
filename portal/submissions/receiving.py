"""Taking in the files of a request, from a page or through the API."""

import functools
import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.shortcuts import redirect
from django.utils.datastructures import MultiValueDict
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from portal.errors import Refusal
from portal.submissions.spool import SpoolingHandler
from portal.uploads import limits, names
from portal.uploads.errors import BadUpload
from portal.uploads.files import Store, UploadFile, chunks_of, with_unique_names
from portal.uploads.unpack import unpack

# Each file travels with some headers, which don't count against the limit.
MAX_REQUEST_BYTES = limits.MAX_UPLOAD_BYTES + 1000 * limits.MAX_FILES

View = Callable[..., HttpResponse]
Files = MultiValueDict[str, UploadedFile[bytes]]


class PatchAndLogs(NamedTuple):
    patch: UploadFile | None
    logs: list[UploadFile]


class Incoming:
    """The files that one request brought. They are gone when it ends."""

    def __init__(self, files: Files, paths: list[str], folder: Path) -> None:
        self._files, self._paths, self._folder = files, paths, folder

    @property
    def name(self) -> str:
        """Of the archive or folder, for the researcher to know the upload by."""
        paths = [names.clean(path) for path, _ in self._sources()]
        tops = {path.partition("/")[0] for path in paths}
        return tops.pop()[:255] if len(tops) == 1 else f"{len(paths):,} files"

    def unpacked(self) -> list[UploadFile]:
        """The field `files`, with its archives opened."""
        return unpack(((path, _reader(file)) for path, file in self._sources()), self._folder)

    def patch_and_logs(self) -> PatchAndLogs:
        """The fields `patch` and `logs`, which are what they are called whatever their names."""
        patches, logs = (self._files.getlist(field) for field in ("patch", "logs"))
        if len(patches) > 1:
            raise Refusal("Send one patch at a time.")
        for file in patches + logs:
            if names.is_archive(str(file.name)):
                raise Refusal(f"{file.name} is an archive. Choose the patch or log itself.")
        if patches and (patches[0].size or 0) > limits.MAX_PATCH_BYTES:
            raise limits.patch_too_large(str(patches[0].name))
        store = Store(self._folder)
        files = [
            store.write(names.clean(str(file.name)), chunks_of(_reader(file)))
            for file in patches + logs
        ]
        return PatchAndLogs(files[0] if patches else None, with_unique_names(files[len(patches) :]))

    def _sources(self) -> list[tuple[str, UploadedFile[bytes]]]:
        files = self._files.getlist("files")
        # Django strips the folders off a file's own name.
        paths = self._paths or [str(file.name) for file in files]
        if not files:
            raise Refusal("No files arrived. Choose an archive, a folder or some patches.")
        if len(paths) != len(files):
            raise Refusal(f"{len(files)} files came with {len(paths)} paths. Send one for each.")
        return list(zip(paths, files, strict=True))


def _reader(file: UploadedFile[bytes]) -> IO[bytes]:
    return io.BufferedReader(cast(io.RawIOBase, file.file))


@contextmanager
def receive(request: HttpRequest) -> Iterator[Incoming]:
    """Read the request's body. Nothing may have touched `request.POST` before."""
    # Beside the stored files, because the system's temporary folder may be held in memory.
    incoming: Path = settings.DATA_DIR / "incoming"
    incoming.mkdir(mode=0o700, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=incoming) as folder,
        tempfile.TemporaryFile(dir=folder) as spool,
    ):
        try:
            files = _read_body(request, spool)
            yield Incoming(files, request.POST.getlist("paths"), Path(folder))
        except BadUpload as error:
            raise Refusal(str(error)) from error


class _WholeBody:
    """Django takes a body that breaks off for a complete one whose last file is shorter."""

    def __init__(self, request: HttpRequest, length: int) -> None:
        self._request, self._left = request, length

    def read(self, size: int) -> bytes:
        chunk = self._request.read(size)
        if self._left > 0 and not chunk:
            raise UnreadablePostError
        self._left -= len(chunk)
        return chunk


def _read_body(request: HttpRequest, spool: IO[bytes]) -> Files:
    """Sets `request.POST` too."""
    length = str(request.META.get("CONTENT_LENGTH", ""))
    if request.content_type != "multipart/form-data" or not length.isdecimal():
        raise Refusal("Send the files as multipart/form-data, with a Content-Length.")
    if int(length) > MAX_REQUEST_BYTES:
        raise limits.too_large("this request")
    body: Any = _WholeBody(request, int(length))
    try:
        fields, files = MultiPartParser(request.META, body, [SpoolingHandler(spool)]).parse()
    except (TooManyFilesSent, TooManyFieldsSent) as error:
        raise limits.too_many_files("this request") from error
    except RequestDataTooBig as error:
        raise Refusal("The files' paths are too long. Pack them as a ZIP or tar.gz.") from error
    except (MultiPartParserError, UnreadablePostError) as error:
        raise Refusal("The upload did not arrive whole. Send it again.") from error
    request.POST = fields  # type: ignore[assignment]
    return files


def takes_files(page: View, post: View) -> View:
    """A view that shows `page`, and gives what its form sends to `post`, which redirects.

    The CSRF check is made here: the middleware's would read the body before any limit is checked.
    """

    @csrf_exempt
    @login_required
    @never_cache
    @functools.wraps(page)
    def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.method != "POST":
            return page(request, **arguments)
        scripted = request.headers.get("Accept") == "application/json"
        try:
            with receive(request) as incoming:
                response = csrf_protect(post)(request, incoming, **arguments)
        except Refusal as refusal:
            if scripted:
                return JsonResponse({"problem": str(refusal)})
            messages.error(request, str(refusal))
            return redirect(request.get_full_path())
        if scripted and "Location" in response:
            return JsonResponse({"url": response["Location"]})
        return response

    return view
