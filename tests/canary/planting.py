"""One home folder with a mark in every private field. `test_columns.py` checks that no column is left without."""

import io
import itertools
import json
import pickle
import re

from diary.access import activity, keys
from diary.access.caller import OWNER as THE_OWNER
from diary.agenda import feed
from diary.agent_context import sessions
from diary.health import measurements
from diary.health.sync import push, sources, status
from diary.health.values import DayValues
from diary.journal import attaching, attachments, entries
from diary.journal.uploads import Upload
from diary.memory import repos
from diary.memory.drafts import Origin
from tests.canary import world
from tests.grocery.shopping import KEY, code, fill
from tests.health.support import TODAY, ago
from tests.standins import rohlik
from tests.standins.rohlik_stock import WINE
from tests.support import GUARDED, OWNER, Clock, configure, in_process, jsonl
from tests.support.http import OAUTH, serving
from tests.support.importing import command
from tests.support.memory import SHOP, agent_in, make_repo
from tests.support.transcripts import Rollout, Transcript, index
from tests.support.web import attach, signed_in

CONFIG = {
    **GUARDED,
    **OAUTH,
    "timezone": "Europe/Prague",
    "systemPrompt": world.PROMPT,
    "location": world.PLACE,
    "rohlikTotpSecret": KEY,
}
SECRETS = world.SECRETS
MEMORY_FIELDS = "rule memorytag evidence session draft workspace forgotten candidate recap".split()
MAP_FIELDS = "script twin topic guess answer clash".split()
AGENDA_FIELDS = "series overdue distant cancelled longsummary".split()
PAST_FIELDS = "asked cause correction subagent branch project codex".split()
FACT_FIELDS = "subject home fact allergy alias job double".split()
SHARED_HEALTH = {"canaryownermigraine", "canaryownerdose", "canaryownerperiod"}
SHARED_HEALTH |= {"canaryownerpill", "canaryownertaken", "canaryownerpreventive", "canaryownerregimen"}
HEALTH = SHARED_HEALTH | {"canaryownermetric", "canaryownerlog", "canaryownersynced", "canaryownerproblem"}
_STEPS = {"date": "2026-03-05 08:00:00 +0100", "qty": 10, "source": "canaryownerdevice"}
PUSHED = {"data": {"metrics": [{"name": "step_count", "data": [_STEPS]}]}}
OPEN_SESSION = "still-open"
# The stand-in's side of the orders, which is kept beside the database.
SHOP_FILE = "shop.pickle"
FEED_FILE = "feed.path"
_SHOP_STATE = "products cards lines upcoming hold selected submitted suborder".split()


def plant_all(folder):
    """`folder` must be RECALL_HOME."""
    clock, repo = Clock(), make_repo(folder.parent / "planted" / "shop")
    with rohlik.running() as shop:
        configure(folder, **CONFIG, **shop.config)
        with in_process(folder, clock) as session, agent_in(repo, session.home) as agent:
            world.plant(session)
            _attachments(session.home)
            _facts(session)
            _agenda(session)
            _health(session)
            _groceries(session, shop, clock)
            (folder / SHOP_FILE).write_bytes(state_of(shop))
            _memories(agent.using(OWNER))
            _contradictions(agent.using(OWNER))
            plant_map(agent.using(OWNER), world.AUDIENCES)
            plant_past_work(session.home, folder.parent / "projects", repo, ("owner", "coding"))
    _import(folder.parent)
    _credentials(folder, clock)


def state_of(shop):
    return pickle.dumps({name: getattr(shop, name) for name in _SHOP_STATE})


def _attachments(home):
    with home.db.read() as conn:
        found = conn.exec_driver_sql("SELECT min(id), scope, restricted FROM entries GROUP BY 2, 3 ORDER BY 1").all()
    for id, scope, restricted in found:
        reader = "owner" if restricted else scope or "coding"
        attach(home, id, f"canary{reader}file.txt", f"canary{reader}bytes".encode())
    for reader, audience in world.AUDIENCES:
        captions = {
            "photo.jpg": f"canary{reader}caption",
            "theirs.jpg": "",
            "canaryownerremoved.jpg": "canaryownergone",
        }
        files = [Upload(name, io.BytesIO(world.photo(reader)), caption) for name, caption in captions.items()]
        id = entries.write(home, THE_OWNER, "Pictures.", source="web", files=files, **audience).id
        _, theirs, owners = attachments.of_entries(home, THE_OWNER, [id])[id]
        attaching.remove(home, THE_OWNER, owners.id)
        attaching.remove(home, home.gate.holder(world.SECRETS[reader]), theirs.id)


def _facts(session):
    """Every audience has facts on the same cards, so that a hidden value, alias or merge could show on an open one."""
    for reader, audience in world.AUDIENCES:

        def facts(action, subject, secret=OWNER, audience=audience, **arguments):
            readers = audience if action == "set" else {"scope": audience.get("scope")}
            session.call("diary_facts", action=action, subject=subject, secret=secret, **readers, **arguments)

        # The first entry is the owner's alone.
        own, source = f"canary{reader}subject", 1
        for subject in ("me", "Walnut", own):
            facts("set", subject, fact="home", value=f"canary{reader}home walnut", date=world.LAST_YEAR, entry=source)
            facts("set", subject, fact=f"canary{reader}fact", value="walnut", date=world.LAST_YEAR)
        facts("set", "Walnut", fact="allergy", value=f"canary{reader}allergy walnut", aliases=f"canary{reader}alias")
        facts("set", "Walnut", fact="hobby", value="walnut", aliases="nut")
        facts("set", own, fact="birthday", value="1990-03-06")
        facts("set", "Hazel", fact="job", value=f"canary{reader}job")
        facts("set", "Hazel", fact="mistake", value="canaryownerremovedfact walnut")
        facts("remove", "Hazel", fact="mistake")
        facts("set", f"canary{reader}double", fact="job", value="walnut")
        facts("merge", f"canary{reader}double", value="Hazel")


def _agenda(session):
    def day(action, secret=OWNER, **arguments):
        return session.call("diary_day", action=action, secret=secret, **arguments)

    def remind(content, **arguments):
        return int(re.search(r"#(\d+)", day("remind", content=f"{content} walnut", **arguments))[1])

    for reader, audience in world.AUDIENCES:
        remind(f"canary{reader}series", date=f"{world.LAST_YEAR} 18:00", repeat="daily", **audience)
        remind(f"canary{reader}overdue", date=world.LAST_YEAR, secret=SECRETS[reader], **audience)
        remind(f"canary{reader}distant", date="2027-01-01", **audience)
        day("cancel", id=remind(f"canary{reader}cancelled", **audience), secret=SECRETS[reader])
        # Theirs, until the owner cancelled it.
        day("cancel", id=remind("canaryownerdropped", **audience))
        for period in (world.LAST_YEAR[:7], world.LAST_YEAR[:4]):
            day("summarize", date=period, content="canaryownerreplacedsummary", **audience)
            day("summarize", date=period, content=f"canary{reader}longsummary walnut", **audience)


def _health(session):
    def health(action, **arguments):
        return session.call("health", action=action, secret=OWNER, **arguments)

    health("log_migraine", severity=7, notes="canaryownermigraine walnut", medication="canaryownerdose, naproxen")
    health("log_period", notes="canaryownerperiod walnut")
    health("log_period", date=str(ago(28)))
    health("log_period", date=str(ago(26)))
    health("log", metric="canaryownermetric", value=3, notes="canaryownerlog walnut")
    health("log", metric="mood", value=2)
    health("log", metric="mood", add=True)
    taken = health("log_dose", medication="canaryownerpill, ibuprofen", notes="canaryownertaken walnut")
    health("remove", id=int(re.search(r"#(\d+)", taken)[1]), medication="ibuprofen")
    health("classify", medication="canaryownerpill", drugClass="opioid")
    health("regimen", medication="canaryownerpreventive 5 mg", date=str(ago(1)), notes="canaryownerregimen walnut")
    health("regimen", medication="canaryownerpreventive", until="today")
    removed = health("log_period", date="2026-01-01", notes="canaryownerremoved")
    health("remove", id=int(re.search(r"#(\d+)", removed)[1]))
    values = {"sleep": 200, "pressure_change": -12, "canaryownersynced": 1}
    measured = DayValues(TODAY, "canaryownersource", values, {"canaryownerkind": "canaryownerdetail"})
    measurements.save(session.home, THE_OWNER, [measured])
    push.receive(session.home, THE_OWNER, sources.apps(), json.dumps(PUSHED).encode(), {})
    status.record(session.home, THE_OWNER, status.FITBIT, "canaryownerproblem", "canaryownerwarning")
    health("log_migraine", date=str(ago(3)))
    health("forecast")


def _groceries(session, shop, clock):
    """One order is paid for, and the cart is full again."""
    shop.products[WINE].name = "canaryownergrocery"
    shop.cards = [rohlik.CARD | {"holderName": "canaryownercard"}]
    fill(session, secret=OWNER)
    session.call("rohlik_checkout", secret=OWNER)
    session.call("rohlik_checkout", confirmationCode=code(clock, -1), secret=OWNER)
    session.call("rohlik_checkout", action="pay", secret=OWNER)
    fill(session, secret=OWNER)


def _memories(owner):
    rules = []
    for reader, audience in world.AUDIENCES:
        mark = {field: f"canary{reader}{field} walnut" for field in MEMORY_FIELDS}
        extras = {"tags": mark["memorytag"], "evidence": mark["evidence"], "session": mark["session"]}
        rules.append(owner.add(mark["draft"], type="rule", **extras, **audience))
        own = owner.using(SECRETS[reader])
        own.do("update", id=rules[-1], content=mark["rule"])
        owner.add("walnut", workspace=mark["workspace"], **audience)
        own.do("forget", id=owner.add(mark["forgotten"], **audience))
        owner.add(mark["candidate"], "review", **audience)
        owner.add(mark["recap"], "summarize", session=f"canary{reader}session", **audience)

        # Once the owner's alone, then rewritten and handed over; and once theirs, then rewritten and taken back.
        private = {name: f"canaryownerold{name}" for name in ("tags", "evidence", "session", "workspace")}
        handed = owner.add("canaryownerearlier", restricted=True, **private)
        for change in ({"content": "handed walnut", "workspace": SHOP}, {"tags": ""}, audience):
            owner.do("update", id=handed, **change)
        # Theirs, until the owner replaced or forgot it.
        replaced = owner.add("canaryownerreplaced walnut", evidence="canaryowneroldevidence", **audience)
        owner.do("update", id=replaced, content="tidied walnut")
        owner.do("forget", id=owner.add("canaryownerdeleted walnut", **audience))
        taken = owner.add("taken walnut", **audience)
        owner.do("update", id=taken, content="canaryownerlater walnut", restricted=True)
    for one, other in itertools.permutations(rules, 2):
        owner.do("link", id=one, to=other)


def _contradictions(owner):
    """A rule that is stated supersedes its opposite, and only a scan leaves both standing."""
    for reader, audience in world.AUDIENCES:
        older = owner.correct(f"Always use canary{reader}clash exports.", **audience)
        owner.correct(f"Never use canary{reader}clash exports.", **audience)
        with owner.home.db.write() as conn:
            conn.exec_driver_sql("UPDATE memories SET status = 'active' WHERE id = ?", (older,))


def plant_map(owner, audiences):
    """For each audience: names, a topic, a merge that was answered and one on offer, a candidate, and a session."""
    for reader, audience in audiences:

        def twins(text, audience=audience, **more):
            return [owner.add(text + end, type="note", **more, **audience) for end in ("", " too")]

        first, second = twins(answer := f"the cache of the nightly job is kept for a week, says canary{reader}answer")
        task = re.search(rf"merge-{first}-{second}\.\w+", owner.ask("tasks", scope=audience.get("scope")))[0]
        owner.do("answer", task=task, content=f"{answer} as well")
        names = f"canary{reader}script.py and shared.py"
        twins(f"pnpm builds {names}, says canary{reader}twin", tags=f"canary{reader}topic")
        owner.add(f"use canary{reader}guess sparingly", "review", **audience)
        owner.correct("use npm instead of pnpm" if reader == "coding" else "use pnpm instead of npm", **audience)
        # A hook never runs above the coding level, so no agent session is the owner's alone.
        if reader == "owner":
            continue
        caller, origin = owner.home.gate.identify(SECRETS[reader]), Origin("hook", SHOP, f"canary{reader}agent")
        sessions.start(owner.home, caller, origin)
        sessions.end(owner.home, caller, origin, f"canary{reader}account")
        elsewhere = f"canary{reader}workspace walnut"
        sessions.start(owner.home, caller, Origin("hook", elsewhere, OPEN_SESSION))
        repos.adopt(owner.home, caller, elsewhere, [])


def plant_past_work(home, root, repo, readers):
    """A session that uses the guardian secret is the owner's alone. What tools were sent or said is kept for nobody."""
    for reader in readers:
        for folder in (repo, repo.with_name(f"canary{reader}project")):
            log = Transcript(root, folder, f"canary{reader}past{folder.name[0]}", branch=f"canary{reader}branch")
            log.person(f"canary{reader}asked walnut?").agent(f"The root cause was canary{reader}cause walnut.")
            log.person(f"never use canary{reader}correction walnut").subagent().agent(f"canary{reader}subagent walnut")
            log.tool("mcp__recall__diary_search", "canarynobodyreply", query="canarynobodycall", secret=SECRETS[reader])
        rollout = Rollout(root, repo, f"canary{reader}pastc", branch=f"canary{reader}branch")
        rollout.person(f"canary{reader}codex walnut?")
        rollout.tool(
            "diary_search", "canarynobodyreply", "mcp__recall", query="canarynobodycall", secret=SECRETS[reader]
        )
    index(home, root)


def _import(scratch):
    line = {"date": "2026-03-01T09:00", "content": "canaryownerimported walnut"}
    command("import", jsonl(scratch / "canaryownerimport.jsonl", [line]))


def _credentials(folder, clock):
    with serving(folder, clock) as site, signed_in(site):
        key = keys.create(site.home.gate, "canaryownerkey", "privileged", None)[1]
        (folder / FEED_FILE).write_text(feed.make(site.home, THE_OWNER))
        login = site.register(client_name="canaryownerapp", redirect_uris=["https://canaryownercallback.example/"])
        login.redeem(login.code())
        with site.mcp(key) as session:
            session.get(1)
        activity.flush()
