"""Finds every action of every tool in a server's own listing, and calls it."""

from base64 import b64decode

from diary.mcp_tools import catalog
from diary.mcp_tools.server import server_for
from diary.mcp_tools.toolkit import _takes
from tests.canary import world
from tests.canary.sweep import Opening, Reply, Visitor
from tests.grocery.shopping import code
from tests.support import OWNER, apps, connect

# Actions that only read, in tools that also write.
_READING = "get", "history", "detail", "view", "on_this_day", "recent", "query", "insights"


def local(scene, own_secret=None, **options):
    """A client of a server that was started in the repo, as over stdio."""
    return scene.enter(connect(server_for(scene.home, own_secret, folder=scene.repo, **options), mode="legacy"))


def openings(session):
    """The listing does not say which arguments each action takes, so its signature does."""
    listed, tools = session.tools(), {tool.name: tool for tool in catalog.TOOLS}
    unlisted = set(tools) - {tool.name for tool in listed}
    assert not unlisted, f"The canary's config does not offer {unlisted}. Add what it takes to CONFIG in planting.py."
    found = []
    for tool in listed:
        properties, actions, used = tool.input_schema["properties"], tools[tool.name].actions, {"action", "secret"}
        for action in properties["action"]["enum"] if "action" in properties else actions:
            takes = tuple(_takes(actions[action]))
            needs = tuple(name for name, needed in _takes(actions[action]).items() if needed)
            used.update(takes)
            writes = not tool.annotations.read_only_hint and action not in _READING
            found.append(Opening(f"{tool.name} {action}", needs, takes, writes, (tool.name, action)))
        assert set(properties) <= used, f"No action of {tool.name} takes {set(properties) - used}, so none can try it."
    return found


def owner(scene, **options):
    """With an order that waits for its payment. It names the shop's address, so it cannot be planted beforehand."""
    session = local(scene)
    session.call("rohlik_checkout", secret=OWNER)
    session.call("rohlik_checkout", confirmationCode=code(scene.home.clock), secret=OWNER)
    session.call("rohlik_checkout", secret=OWNER)
    return visitor("owner", "owner", session, OWNER, **options)


def visitor(name, reader, session, secret=None, added=lambda _tool: {}, filled=False, **options):
    """With `filled`, it sends an empty value for every field that a probe leaves out."""

    def ask(opening, arguments):
        tool, action = opening.target
        (params,) = (each.params for each in catalog.TOOLS if each.name == tool)
        empty = {name: param.type() for name, param in params.items() if filled}
        sent = {"action": action, "secret": secret, **empty, **arguments, **added(tool)}
        result = apps.wire(session, tool, sent)
        parts = [
            world.seen_in(b64decode(part["data"])) if "data" in part else part["text"] for part in result["content"]
        ]
        # With all that reaches a view.
        for_view = dict(result.get("_meta", {}).get("recall/view", {}), **result.get("structuredContent", {}))
        if photo := for_view.pop("photo", None):
            parts.append(world.seen_in(b64decode(photo.partition(",")[2])))
        text = "\n".join([*parts, *map(str, for_view.values())])
        assert "Recall failed inside" not in text
        return Reply(not result["isError"], text)

    return Visitor(name, reader, ask, **options)
