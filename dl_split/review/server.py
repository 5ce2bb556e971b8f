"""The review page's server. It answers only this machine, only with the secret, and only to its own page."""

import logging
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import msgspec
from flask import Flask, Response, abort, request
from werkzeug.serving import make_server

from dl_split.api.command import command
from dl_split.core.columns import split_values
from dl_split.core.errors import DlSplitError, UsageError
from dl_split.core.keywords import ReadOptions
from dl_split.core.options import Folders
from dl_split.core.paths import PathLike
from dl_split.core.phrases import printable
from dl_split.dataset.corrections.file import Kind
from dl_split.review.pictures import for_browser, mask_overlay
from dl_split.review.session import Json, Session, effect
from dl_split.scan.decode import UnreadableError
from dl_split.scan.run import Run, carry_out

_LOOPBACK = "127.0.0.1"
_FILES = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Decision:
    kind: Kind
    keys: list[str]
    value: str = ""


@command
def serve(
    run: Run,
    target: Folders | None,
    on_ready: Callable[[str], None],
    *,
    where: str = "",
    predictions: PathLike | None = None,
    port: int = 0,
    **options: Unpack[ReadOptions],
) -> None:
    """Serve until the process is interrupted. `on_ready` gets the page's URL."""
    session, secret = Session(run, run.options.folders(target), where, predictions), secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # Its lines would show the secret.
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"--port {port} cannot be used: {error}.", "Name another, or leave it out.") from None
    with listener:
        port = listener.getsockname()[1]
        server = make_server(
            _LOOPBACK, port, _application(run, session, secret, port), threaded=True, fd=listener.fileno()
        )
        on_ready(f"http://{_LOOPBACK}:{port}/{secret}/")
        server.serve_forever()


def _application(run: Run, session: Session, secret: str, port: int) -> Flask:
    app, turn, splitting = Flask(__name__, static_folder=None), threading.Lock(), threading.Lock()
    app.config["MAX_CONTENT_LENGTH"] = 2**26
    hosts = {f"{name}:{port}" for name in (_LOOPBACK, "localhost")}

    @app.before_request
    def refuse_strangers() -> None:
        given = request.path.split("/")[1].encode("utf-8", "replace")
        origin = request.headers.get("Origin", f"http://{request.host}")
        is_own = origin == f"http://{request.host}" and request.headers.get("Sec-Fetch-Site") in (
            None,
            "none",
            "same-origin",
        )
        # A link in a terminal or a chat is another site's, but opens the page as a whole, which that site cannot read.
        is_visit = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if (
            request.headers.get("Host") not in hosts
            or not (is_own or is_visit)
            or not secrets.compare_digest(given, secret.encode())
        ):
            abort(403)

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @app.errorhandler(DlSplitError)
    @app.errorhandler(OSError)
    @app.errorhandler(UnreadableError)
    @app.errorhandler(ValueError)
    def explain(error: Exception) -> tuple[Json, int]:
        return {"error": "\n".join(map(printable, str(error).split("\n")))}, 400

    @app.get(f"/{secret}/", defaults={"name": ""})
    @app.get(f"/{secret}/<any('page.css', 'page.js'):name>")
    def own_file(name: str) -> Response:
        return Response(Path(__file__).with_name(_FILES[name][0]).read_bytes(), mimetype=_FILES[name][1])

    @contextmanager
    def current() -> Iterator[Session]:
        with turn:
            session.refresh()
            yield session

    @app.get(f"/{secret}/state")
    def state() -> Json:
        with current() as now:
            return now.state()

    @app.get(f"/{secret}/queue/<name>")
    def queue(name: str) -> Json:
        with current() as now:
            return now.page(name, request.args.get("where", ""), max(request.args.get("start", 0, int), 0))

    @app.post(f"/{secret}/decide")
    def decide() -> Json:
        decision = msgspec.json.decode(request.get_data(), type=Decision)
        with current() as now:
            now.decide(decision.kind, decision.keys, decision.value)
            return now.state()

    @app.post(f"/{secret}/undo")
    def undo() -> Json:
        with current() as now:
            now.undo()
            return now.state()

    @app.route(f"/{secret}/effect", methods=["GET", "POST"])
    def on_the_split() -> Json:
        """With a cache of its own, so that the queues need not wait for it."""
        folder, apply = session.target.folder or abort(404), request.method == "POST"
        with splitting:
            return carry_out(lambda own: effect(own, folder.path, apply), run.options)

    @app.get(f"/{secret}/outlines/<key>")
    def outlines(key: str) -> list[Json]:
        with current() as now:
            return now.outlines(now.row_of(key))

    @app.get(f"/{secret}/image/<key>", defaults={"mask": None})
    @app.get(f"/{secret}/image/<key>/<int:mask>")
    def image(key: str, mask: int | None) -> Response:
        with turn:
            row, table = session.row_of(key), session.target.table
            measured = session.target.values.measured[row]
        if not measured["width"] or (mask is not None and mask >= len(split_values(table.mask[row]))):
            abort(404)
        if mask is None:
            data, kind = for_browser(table.root / table.path[row], measured, max(request.args.get("side", 0, int), 0))
        else:
            data, kind = mask_overlay(table.root / split_values(table.mask[row])[mask])
        return Response(data, mimetype=kind, headers={"Cache-Control": "private, max-age=600"})

    return app
