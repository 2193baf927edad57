"""The workbench's server. It listens on loopback, answers only its own page, and takes no path from a request."""

import io
import logging
import secrets
import tempfile
import threading
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, jsonify, request, send_file
from werkzeug.serving import make_server

from tabwash.api import manifest
from tabwash.api.reviewing import result_folders
from tabwash.core.choices import Language
from tabwash.core.errors import InputError
from tabwash.core.messages import render
from tabwash.io import write_table
from tabwash.recipe.review.decisions import ACTIONS
from tabwash.recipe.review.typed_values import Refusal
from tabwash.report.templating import environment
from tabwash.workbench import views
from tabwash.workbench.desk import SELECTION, Desk, Filters
from tabwash.workbench.views import Target

HOST = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class Workbench:
    """Serves a folder of results, or the folders of a workbook's sheets. Port 0 takes any that is free."""

    def __init__(self, out: Path, port: int = 0, input: Path | None = None, language: Language | None = None) -> None:
        self.folders, self._options = result_folders(out), (input, language)
        self._desks = {0: Desk(self.folders[0], *self._options)}
        self._token, self._lock = secrets.token_urlsafe(24), threading.Lock()
        self.app = self._app()
        # The log would show the token with every request.
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        try:
            self._server = make_server(HOST, port, self.app, threaded=True)
        except (OSError, SystemExit):
            raise InputError(f"Port {port} cannot be used. Choose another with --port, or leave it out.") from None
        self._hosts = {f"{name}:{self._server.port}" for name in (HOST, "localhost")}
        self.url = f"http://{HOST}:{self._server.port}/?token={self._token}"

    @property
    def language(self) -> Language:
        return self._desks[0].language

    def serve(self) -> None:
        """Until Ctrl-C or `stop`."""
        self._server.serve_forever(poll_interval=0.1)

    def stop(self) -> None:
        self._server.shutdown()

    def close(self) -> None:
        """Give up the port, and bring the folders' files up to date with the decisions."""
        self._server.server_close()
        with self._lock:
            for desk in self._desks.values():
                if desk.pending:
                    desk.carry_out()

    def _app(self) -> Flask:
        app = Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = 2**20
        app.before_request(self._admit)
        app.after_request(_with_headers)
        for path, method, answer in (
            ("/", "GET", self._page),
            ("/problems", "GET", _problems),
            ("/detail", "GET", _detail),
            ("/report", "GET", _report),
            ("/download", "GET", _download),
            ("/decide", "POST", _decide),
            ("/undo", "POST", _undo),
            ("/apply", "POST", _apply),
        ):
            app.add_url_rule(path, path, self._answer, defaults={"answer": answer}, methods=[method])
        return app

    def _admit(self) -> None:
        """Another host name is a rebinding of DNS, and another origin is another site's script."""
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        has_token = secrets.compare_digest(request.args.get("token", "").encode(), self._token.encode())
        if host not in self._hosts or origin not in (None, f"http://{host}") or not has_token:
            abort(403, "Use the address that tabwash open has printed.")

    def _answer(self, answer: Any) -> Any:
        with self._lock:
            sheet = request.args.get("sheet", 0, type=int)
            if not 0 <= sheet < len(self.folders):
                abort(404)
            try:
                if sheet not in self._desks:
                    self._desks[sheet] = Desk(self.folders[sheet], *self._options)
                desk = self._desks[sheet]
                if answer in (_problems, _detail, _decide) and request.args.get("edition") != desk.edition:
                    abort(409)
                return answer(desk)
            except (InputError, OSError) as error:
                why = render(error.args[0], self.language) if isinstance(error, Refusal) else str(error)
                return jsonify(error=why), 422

    def _page(self, desk: Desk) -> Response:
        nonce, sheet = secrets.token_urlsafe(16), request.args.get("sheet", 0, type=int)
        page = environment(desk.language).get_template("workbench.html")
        sheets = [place.name for place in self.folders]
        shown = {"summary": desk.scene.summary, "options": desk.options(), "status": views.status(desk)}
        response = Response(page.render(**shown, edition=desk.edition, nonce=nonce, sheets=sheets, sheet=sheet))
        response.headers["Content-Security-Policy"] = f"{_POLICY}; script-src 'nonce-{nonce}'; connect-src 'self'"
        return response


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    return response


def _filters() -> Filters:
    given = request.args
    show: Any = given.get("show") if given.get("show") in ("open", "settled") else "all"
    return Filters(given.get("column") or None, given.get("kind") or None, given.get("series", type=int), show)


def _target(desk: Desk) -> Target:
    given = request.args
    number, at, row = (given.get(name, type=int) for name in ("problem", "at", "row"))
    if number is None or not 0 <= number <= len(desk.problems):
        abort(404)
    if at is not None and not 0 <= at < len(desk.problem(number, _filters()).findings):
        abort(404)
    cell = None if row is None else (row, given.get("cell", ""))
    return Target(number, at, cell, max(0, given.get("start", 0, type=int)))


def _problems(desk: Desk) -> Response:
    items = views.items(desk, _filters(), request.args.get("after", 0, type=int))
    return jsonify(items=items, status=views.status(desk))


def _detail(desk: Desk) -> Response:
    if "problem" not in request.args:
        return jsonify(detail=views.part(desk, "nothing", standing=desk.standing))
    return jsonify(detail=views.detail(desk, _target(desk), _filters()))


def _decide(desk: Desk) -> Response:
    target, filters, action, typed = _target(desk), _filters(), request.form.get("action"), request.form.get("value")
    findings = target.findings(desk, desk.problem(target.problem, filters))
    if action not in (*ACTIONS, None) or not findings:
        abort(400)
    made = desk.decide(findings, action, typed)
    following = views.after(desk, target, filters) if action else target
    return jsonify(
        said=views.part(desk, "said", made=made),
        status=views.status(desk),
        item=None if target.problem == SELECTION else views.item(desk, target.problem, filters),
        next=following and {"problem": following.problem, "at": following.at},
    )


def _undo(desk: Desk) -> Response:
    problem = desk.undo()
    return jsonify(next=problem and {"problem": problem.number}, edition=desk.edition)


def _apply(desk: Desk) -> Response:
    desk.carry_out()
    return jsonify(edition=desk.edition)


def _own_file(desk: Desk, name: str) -> io.BytesIO | None:
    """Up to date, and in memory, since Windows could not replace a file that is being sent. Never through a link."""
    if desk.pending:
        desk.carry_out()
    path = desk.out / name
    return io.BytesIO(path.read_bytes()) if path.is_file() and path.resolve().parent == desk.out.resolve() else None


def _report(desk: Desk) -> Response:
    return send_file(_own_file(desk, manifest.REPORT) or abort(404), "text/html")


def _download(desk: Desk) -> Response:
    table = Path(desk.review.notes["table"])
    if not (content := _own_file(desk, str(table))):
        # A table in parts, or one that has been deleted.
        with tempfile.TemporaryDirectory() as scratch:
            verbatim = desk.review.notes["verbatim"]
            write_table(desk.outcome.table, Path(scratch, "table"), format=table.suffix[1:], verbatim=verbatim)
            content = io.BytesIO(Path(scratch, "table").read_bytes())
    stem = "".join(filter(str.isprintable, Path(desk.outcome.reading.name).stem))
    return send_file(
        content, "application/octet-stream", as_attachment=True, download_name=f"{stem}-clean{table.suffix}"
    )
