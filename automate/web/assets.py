"""Static files. Whitenoise serves them as they are; what a page cannot be drawn without is also cached for good."""

import hashlib
import mimetypes
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import Http404, HttpRequest, HttpResponse
from django.templatetags.static import static
from whitenoise.middleware import WhiteNoiseMiddleware

from automate.web.access import public

FOREVER = "public, max-age=31536000, immutable"


class StaticFilesMiddleware(WhiteNoiseMiddleware):
    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        """Sends the file whole, since under ASGI Django warns about every file that whitenoise streams."""
        streamed = WhiteNoiseMiddleware.serve(static_file, request)
        response = HttpResponse(streamed.getvalue(), status=streamed.status_code, headers=streamed.headers)
        if streamed.file_to_stream:
            streamed.file_to_stream.close()
        return response


@cache
def _assets() -> dict[str, bytes]:
    """The images in static/, and for each folder there its stylesheets joined in order of name, as `<folder>.css`."""
    root = settings.ASSETS_DIR / "static"
    sheets = {f"{folder.name}.css": sorted(folder.rglob("*.css")) for folder in root.iterdir() if folder.is_dir()}
    images = {image.name: [image] for image in root.glob("*.svg")}
    return {name: b"\n".join(path.read_bytes() for path in paths) for name, paths in (sheets | images).items()}


@cache
def asset_url(name: str) -> str:
    return f"/assets/{hashlib.sha256(_assets()[name]).hexdigest()[:8]}/{name}"


@cache
def _scripts() -> dict[str, bytes]:
    root = settings.ASSETS_DIR / "static"
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(root.rglob("*.js"))}


@cache
def _scripts_folder() -> str:
    """One address for all modules, which changes with any of them, so relative imports never mix two versions."""
    return f"/assets/{hashlib.sha256(b''.join(_scripts().values())).hexdigest()[:8]}/"


class Storage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return _scripts_folder() + name if name in _scripts() else super().url(name)


@public
def serve_asset(request: HttpRequest, digest: str, name: str) -> HttpResponse:
    if (content := _scripts().get(name) or _assets().get(name)) is None:
        raise Http404
    # A page from before an upgrade still gets its icons, but they are not kept under the old address.
    caching = FOREVER if request.path == (static if name in _scripts() else asset_url)(name) else "no-cache"
    return HttpResponse(content, mimetypes.guess_type(name)[0], headers={"Cache-Control": caching})
