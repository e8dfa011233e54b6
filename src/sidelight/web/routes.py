"""The routes of the page and its JSON API. docs/server.md describes them."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from sidelight.errors import ImageError, OptionError, SidelightError
from sidelight.io.images import decode_photo, load_photo
from sidelight.models.kinds import Task, can
from sidelight.photo import Photo
from sidelight.pictures.encoding import encode
from sidelight.pictures.screen import read_thumbnail
from sidelight.retrieval.index import Index
from sidelight.retrieval.map_sets import lit_for_display
from sidelight.runtime import budget
from sidelight.runtime.cores import count_cores
from sidelight.runtime.photo_work import photo_work
from sidelight.web import answers, guards
from sidelight.web.library import NO_LIBRARY, Library, photo_record
from sidelight.web.model_files import Loaded, ModelFile, by_task
from sidelight.web.parameters import flag, page
from sidelight.wording import naming, printable

STATIC = Path(__file__).with_name("static")
STATIC_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Windows keeps these in its registry, where any program may change them, and browsers block a mistyped file."""
THUMBNAIL_SIDE = 384
"""Twice the width of a tile, for screens of double density."""

Answer = Callable[[Photo, QueryParams], Any]


def create_app(
    index: Index | None, models: Sequence[Path] = (), *, names: Collection[str] = ("localhost",)
) -> Starlette:
    """The application for a stored index, which it updates as it starts, and the files of some models.

    It answers to `names` and its own address.
    """
    for suffix, kind in STATIC_TYPES.items():
        mimetypes.add_type(kind, suffix)
    api = _Api(None if index is None else Library(index), by_task(models))
    routes = [
        Route("/", lambda request: FileResponse(STATIC / "index.html")),
        Mount("/static", StaticFiles(directory=STATIC)),
        Route("/api/status", api.status),
        Route("/api/rescan", api.rescan, methods=["POST"]),
        Route("/api/skipped", api.skipped),
        Route("/api/groups", api.groups),
        Route("/api/photos", api.photos),
        Route("/api/photos/{id}", api.thumbnail),
        Route("/api/preview", partial(api.about_photo, api.preview), methods=["POST"]),
        Route("/api/search", partial(api.about_photo, api.search), methods=["POST"]),
        Route("/api/classify", partial(api.ask_model, "classify", answers.classify), methods=["POST"]),
        Route("/api/segment", partial(api.ask_model, "classify", answers.segment), methods=["POST"]),
        Route("/api/inspect", partial(api.ask_model, "inspect", answers.inspect), methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(guards.OwnSiteOnly, names=names)],
        exception_handlers=dict.fromkeys((HTTPException, SidelightError, ClientDisconnect), api.explain),
        lifespan=api.lifespan,
    )


class _Api:
    def __init__(self, library: Library | None, models: dict[Task, ModelFile]) -> None:
        self._library, self.models = library, models
        # Thumbnails queue apart, so that a query never waits behind a page of them.
        self.query_threads = ThreadPoolExecutor(count_cores(), "sidelight-query")
        self.thumbnail_threads = ThreadPoolExecutor(count_cores(), "sidelight-thumbnail")

    @property
    def library(self) -> Library:
        if self._library is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, "the server has no library; start it with a folder")
        return self._library

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        if self._library is not None:
            self._library.rescan()
        yield
        if self._library is not None:
            self._library.stop()
        for threads in (self.query_threads, self.thumbnail_threads):
            threads.shutdown(wait=False, cancel_futures=True)

    def status(self, request: Request) -> Response:
        loaded = {task: file.current() for task, file in self.models.items()}
        described = {task: _described(own) for task, own in loaded.items()}
        models = {
            "model": described.get("classify"),
            "inspector": described.get("inspect"),
            "model_error": next((own.error for own in loaded.values() if own.error), None),
        }
        library = NO_LIBRARY if self._library is None else self._library.status()
        return JSONResponse({**library, **models, "max_upload_bytes": guards.MAX_UPLOAD_BYTES})

    def rescan(self, request: Request) -> Response:
        self.library.rescan()
        return self.status(request)

    def skipped(self, request: Request) -> Response:
        return JSONResponse(self.library.causes)

    def photos(self, request: Request) -> Response:
        parameters = request.query_params
        names = self.library.names(parameters.get("filter", ""))
        return JSONResponse({"total": len(names), "photos": list(map(photo_record, names[page(parameters)]))})

    def groups(self, request: Request) -> Response:
        parameters = request.query_params
        members = self.library.grouped(flag(parameters, "duplicates"), parameters.get("filter", ""))
        photos = [
            {"group": number, "size": size, **photo_record(member.name), "similarity": member.similarity}
            for number, size, member in members[page(parameters)]
        ]
        return JSONResponse({"total": len(members), "photos": photos})

    async def thumbnail(self, request: Request) -> Response:
        """Always drawn anew, never the file itself, which may hold a location or be no picture that browsers know."""

        @budget.share()
        def draw() -> Response:
            path, version = self.library.path(request.path_params["id"]), {}
            maps = self.library.material(path)
            with suppress(OSError):  # Reading it will name the cause.
                statuses = [file.stat() for file in (maps.files if maps else [path])]
                version["etag"] = '"{}"'.format("+".join(f"{own.st_ino}-{own.st_ctime_ns}" for own in statuses))
                if request.headers.get("if-none-match") == version["etag"]:
                    return Response(None, HTTPStatus.NOT_MODIFIED, version)
            shown = lit_for_display(path, THUMBNAIL_SIDE) if maps else path
            jpeg = encode(read_thumbnail(shown, THUMBNAIL_SIDE), "JPEG")
            return Response(jpeg, headers=version, media_type="image/jpeg")

        return await asyncio.wrap_future(self.thumbnail_threads.submit(draw))

    def preview(self, photo: Photo, parameters: QueryParams) -> dict[str, Any]:
        material = self._material(parameters)
        return answers.preview(photo, photo if material is None else lit_for_display(material, answers.PREVIEW_SIDE))

    def search(self, photo: Photo, parameters: QueryParams) -> list[dict[str, Any]]:
        material = None if "region" in parameters else self._material(parameters)
        return answers.search(self.library.index, material or photo, parameters)

    def _material(self, parameters: QueryParams) -> Path | None:
        """The indexed photo that the request names, if it is the colour map of a PBR set."""
        maps = self.library.material(self.library.path(parameters["photo"])) if "photo" in parameters else None
        return None if maps is None else maps.colour

    async def about_photo(self, answer: Answer, request: Request) -> Response:
        """`answer` for the indexed photo that the request names, or else for its body."""
        parameters = request.query_params

        @photo_work()
        def work(upload: BinaryIO) -> Response:
            name: str | Path
            if "photo" in parameters:
                photo = load_photo(name := self.library.path(parameters["photo"]))
            else:
                photo = decode_photo(upload, name := parameters.get("name", "upload"))
            with naming(name):
                return JSONResponse(answer(photo, parameters))

        async with guards.upload(request) as upload:
            return await asyncio.wrap_future(self.query_threads.submit(work, upload))

    async def ask_model(self, task: Task, answer: Callable[..., Any], request: Request) -> Response:
        if (file := self.models.get(task)) is None:
            raise HTTPException(HTTPStatus.NOT_FOUND, f"the server has no model to {task} with; start it with --model")
        return await self.about_photo(lambda *asked: answer(file.current().model, *asked), request)

    async def explain(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        if isinstance(error, ImageError):
            status = HTTPStatus.UNPROCESSABLE_ENTITY
        elif isinstance(error, OptionError | ClientDisconnect):
            status = HTTPStatus.BAD_REQUEST
        else:
            status = HTTPStatus.INTERNAL_SERVER_ERROR
        cause = printable(str(error)) if self._library is None else self._library.explain(error)
        return JSONResponse({"error": cause}, status)


def _described(loaded: Loaded) -> dict[str, Any]:
    model = loaded.model
    classes = list(map(answers.label_for_json, model.classes.tolist()))
    own = (
        {"tilt_period": model.tilt_period, "segments": can(model, "segment")}
        if can(model, "classify")
        else {"false_alarms": model.false_alarms}
    )
    return {"method": model.method, "classes": classes, **own, "version": loaded.version}
