"""The page behind a one-time upload link. It needs no sign-in, so it shows nothing of the diary."""

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput, Refused
from diary.journal import attachments, upload_links
from diary.server import site
from diary.web import browser, forms, rendering


def routes() -> list[Route]:
    return [Route(upload_links.PATH, respond, methods=["GET", "POST"])]


async def respond(http: Request) -> Response:
    """Show the form, or take its files. Only files spend the link, so a messenger's preview does not."""
    home, token = site.home_of(http), http.path_params["token"]
    status, problem, added = 200, "", ""
    try:
        await to_thread.run_sync(upload_links.find, home, token)
        if http.method == "POST":
            async with forms.posted(http, large=forms.is_multipart(http)) as posted:
                if posted.refusal:
                    raise BadInput(posted.refusal)
                added = attachments.counted(await to_thread.run_sync(upload_links.use, home, token, posted.files))
    except (BadInput, Refused) as error:
        status, problem = 403 if isinstance(error, Refused) else 400, str(error)
    values = {"problem": problem, "added": added, "works": status != 403 and not added}
    return browser.protected(rendering.render(http, "upload.html", status, values))
