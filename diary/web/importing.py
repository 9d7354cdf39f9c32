"""The Import page: an upload, its preview, the import's progress, and undoing earlier ones."""

import re
from collections.abc import Callable
from functools import partial

from starlette.responses import Response
from starlette.routing import Route

from diary import limits
from diary.backup import snapshot
from diary.errors import BadInput
from diary.imports import staging, undo
from diary.imports.staging import Choices, Staged
from diary.kinds.import_run import OUTCOMES
from diary.web.forms import Allowance
from diary.web.pages import action, page
from diary.web.request import PageRequest
from diary.words import counted
from integrations.formats.source import DEFAULT_ENCODING

PATH = "/import"
REFRESH_SECONDS = 2
PROBLEMS_SHOWN = 200

_UPLOAD = Allowance(
    limits.IMPORT_FILES,
    limits.IMPORT_BYTES,
    f"That is over the limit of {limits.IMPORT_FILES} files and {limits.IMPORT_BYTES // 10**9} GB for an import from "
    "this page. Zip a folder of many files, or use `recall import` on the server.",
)
_ENCODINGS = {
    DEFAULT_ENCODING: "UTF-8",
    "cp1250": "Windows, Central European",
    "cp1252": "Windows, Western",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, with no byte order mark",
}
_BELOW = "under “Read it another way”"
# The readers' advice names the command's flags. These are the page's fields for them.
_FLAGS = {
    r"[Aa]dd --day-first or --month-first": f"choose the day first or the month first {_BELOW}",
    r"add --month-first": f"choose the month first {_BELOW}",
    r"Add --decimal-comma or --decimal-point": f"choose a decimal comma or point {_BELOW}",
    r"Name its encoding with --encoding, such as cp1250, cp1252 or utf-16": f"choose its encoding {_BELOW}",
    r"(?:Try|[Aa]dd) --encoding [\w-]+(?: or --encoding [\w-]+)?": f"choose its encoding {_BELOW}",
    r'add --column ("[^"]*")(?:( or )--column ("[^"]*"))?': rf"put \1\2\3 in Columns, {_BELOW}",
    r"`--as entries` keeps": f"in Columns, {_BELOW}, a name with =label keeps",
    r"unless you add --intimate": f"unless you take intimate data {_BELOW}",
    r"--mood NAME=LEVEL": "`recall import --mood NAME=LEVEL` on the server",
    r"--column\b": "the line in Columns",
    r"--encoding\b": f"the encoding {_BELOW}",
}


def routes() -> list[Route]:
    steps = {"preview": preview, "confirm": confirm, "discard": discard, "{id}/undo": take_back}
    return [
        page(PATH, view, owner_only=True),
        action(PATH, partial(_step, upload), owner_only=True, allowance=_UPLOAD),
        *(action(f"{PATH}/{name}", partial(_step, step), owner_only=True) for name, step in steps.items()),
    ]


def view(request: PageRequest) -> Response:
    staged = _staged(request)
    # Read once, since its thread may end while the page is made.
    state = staged.state if staged else "dropped"
    response = request.render(
        "import.html",
        staged=staged,
        state=state,
        earlier=undo.listed(request.home, request.caller),
        outcomes=OUTCOMES,
        encodings=_ENCODINGS,
        worded=_without_flags,
        problems_shown=PROBLEMS_SHOWN,
        kept_minutes=staging.KEPT_FOR.seconds // 60,
        now=request.home.now(),
    )
    if state in ("previewing", "importing"):
        response.headers["Refresh"] = str(REFRESH_SECONDS)
    return response


def _without_flags(text: str) -> str:
    for flag, field in _FLAGS.items():
        text = re.sub(flag, field, text)
    return re.sub(r"(?<=\. )(?:choose|in Columns)", lambda start: start[0][0].upper() + start[0][1:], text)


def _step(act: Callable[[PageRequest], str | None], request: PageRequest) -> Response:
    """Take a step, and lead back to the page. It shows how things stand, even after a double click or a stale form."""
    try:
        return request.redirect(PATH, act(request) or "")
    except BadInput as error:
        return request.redirect(PATH, str(error))


def upload(request: PageRequest) -> None:
    discard(request)
    staged = request.http.app.state.staged_import = Staged(request.home, request.caller, request.files)
    staged.preview(Choices())


def preview(request: PageRequest) -> None:
    day_first, comma = ({"yes": True, "no": False}.get(request.text(name)) for name in ("day_first", "decimal_comma"))
    columns = [line for line in request.text("columns").split("\n") if line.strip()]
    encoding, intimate = request.text("encoding") or DEFAULT_ENCODING, bool(request.text("intimate"))
    _waiting(request).preview(Choices(encoding, day_first, comma, intimate, columns))


def confirm(request: PageRequest) -> None:
    key = request.text("preview")
    _waiting(request).confirm(key)


def discard(request: PageRequest) -> None:
    if staged := _staged(request):
        staged.drop()


def take_back(request: PageRequest) -> str:
    one = undo.find(request.home, request.caller, request.text("id"))
    discard(request)
    snapshot.keep_aside(request.home, request.caller)
    done = undo.undo(request.home, request.caller, one)
    kept = f" Kept {done['kept']:,} that had been changed since." if done["kept"] else ""
    return f"Undid the import: {counted(done['removed'], 'item')} removed.{kept}"


def _staged(request: PageRequest) -> Staged | None:
    staged: Staged | None = getattr(request.http.app.state, "staged_import", None)
    return staged if staged and staged.state != "dropped" else None


def _waiting(request: PageRequest) -> Staged:
    if staged := _staged(request):
        return staged
    raise BadInput("The upload is no longer here. Choose the file again.")
