"""Valid input of every kind, to be damaged."""

from datetime import timedelta

HOUR = timedelta(hours=1)
TIME_WORDS = """
    today yesterday tomorrow last this next past previous since until before after between and from to in on of the a
    ago early late mid end start week weeks month months year years day days weekend summer winter spring christmas
    easter monday sunday january february may dec q1 q4 first 1st 31st 29 0 1 2 99 999 9999 0001 1900 2026 2026-03
    2026-03-05 0001-01-01 9999-12-31 9999-12 31.12.9999 1.1.0001 5. 3. 1990s 14:07 pm 3h 99999999999d včera loni letos
    před minulý týden měsíc rokem lety dny v od do mezi lednu března létě vánoce sleep migraine steps worst over under
""".split()
PROMPTS = [
    "From now on, always use pnpm instead of npm.",
    "No, don't mock the database in tests. Use a real one, because mocks hid a bug.",
    "Nikdy nepoužívej tabulátory, vždy odsazuj mezerami.",
    "以后不要用 npm，请用 pnpm。",
    "Remember:\n- never commit `.env`\n- prefer src/api/*.ts over lib/\n\n```sh\nmake test\n```\n> a\n<b>x</b>",
    "User: we decided to use Postgres 16 rather than MySQL.\nAssistant: The root cause was a cache. TODO: fix it.",
]
SECRETS = [
    "export API_KEY=" + "sk-" + "a1B2c3D4" * 5 + " and the password is hunter2-x9",
    'curl -u eva:pa55word -H "Authorization: Bearer '
    + "Zx9" * 9
    + '" https://eva:pa55word@example.com/?token=a1b2c3d4e5',
    '{"client_secret": "' + "q7W" * 8 + "\", 'pwd': 'x y z 1'} mysql -pS3cret --password S3cret heslo je Tajne123",
    "-----BEGIN " + "PRIVATE KEY-----\n" + "MIIB" * 16 + "\n-----END PRIVATE KEY-----",
]
MARKDOWN = (
    "# Day 1\n\n**Date: 2026-03-05**\n\n*Tea* at [Eva's](https://example.com/a_(b) 'x')"
    " ![Photo](tree.gif) [[Wiki|w]] #tag\n\n"
    "- [x] one\n  1. two\n\n> quote\n\n| a | b |\n|---|--:|\n| 1 | `2` |\n\n```py\nx\n```\n"
    "<b>&amp;</b> <http://[::1]:80/> ~~no~~\n"
)
MEMORIES = [
    {"content": PROMPTS[0], "type": "rule", "tags": ["npm"], "importance": 7, "evidence": "said"},
    "Deploy on Monday.",
]
CONFIG = {
    "databasePath": "~/recall.db",
    "promptFile": "prompt.md",
    "modelName": "Xenova/all-MiniLM-L6-v2",
    "tierHotDays": 7,
    "tools": ["diary"],
    "timezone": "Europe/Prague",
    "guardianSecretHash": "a" * 64,
    "Scopes": [{"Name": "orchard", "SecretHash": "$argon2id$v=19$m=8,t=1,p=1$c2FsdHNhbHQ$aGFzaGhhc2g"}],
    "oAuthBaseUrl": "https://example.com:8443/recall",
    "mcpProxies": [{"prefix": "notes", "target": "http://[::1]:3001/mcp"}],
    "location": {"latitude": 50.1, "longitude": 14.4},
    "rohlikSpendingCap": 2000,
    "remote": {"url": "https://example.com", "key": "k"},
}
ADDRESSES = [
    "https://eva@Example.com:8443/a/b?c=1#d",
    "http://[::1]:80/",
    "git@github.com:acme/shop.git",
    "ssh://h:22/a",
]

_SAVED = "2026-03-01T10:00:00Z"
_FINDING = {"key": "test", "type": "command", "text": "Run the tests with `make test`.", "evidence": "Makefile:1"}
_TURN = {"session": "s", "workspace": "github.com/acme/other", "scan": [_FINDING]}
_REGISTRATION = {
    "client_name": "A",
    "redirect_uris": ["http://localhost:8000/a", "app://b"],
    "token_endpoint_auth_method": "none",
}
_NIGHT = {
    "start": "2026-03-03T23:00:00+01:00",
    "end": "2026-03-04T07:00:00+01:00",
    "timeline": [{"time": "2026-03-03T23:00:00+01:00", "level": "deep", "seconds": 600}],
    "naps": [{"start": "2026-03-04T13:00:00+01:00", "end": "2026-03-04T14:00:00+01:00", "timeline": []}],
}
PARCEL = {
    "days": [
        {
            "day": "2026-03-04",
            "source": "google_health",
            "values": {"sleep": 440, "hrv": 41.5},
            "details": {"sleep": _NIGHT},
        }
    ],
    "logs": [
        {
            "uid": "a",
            "kind": "migraine",
            "day": "2026-03-02",
            "until": "2026-03-03",
            "time": "08:00",
            "saved_at": _SAVED,
        }
        | {"value": 6, "scale": 10, "medication": "aspirin", "notes": "aura"},
        {"uid": "b", "kind": "addition", "attack": "a", "day": "2026-03-02", "saved_at": _SAVED, "removed_at": _SAVED},
    ],
    "syncs": [{"service": "Fitbit", "tried_at": _SAVED, "synced_at": _SAVED, "problem": "none"}],
}
BODIES = {
    "save": {"memories": MEMORIES},
    "session/start": _TURN,
    "session/prompt": _TURN | {"prompt": PROMPTS[1]},
    "/api/v1/health/sync": PARCEL,
    "/oauth/register": _REGISTRATION,
    "/register": _REGISTRATION,
    "/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    | {"params": {"name": "diary", "arguments": {"content": "Tea", "tags": "a", "scope": "b", "secret": "c"}}},
}
HEADED = [
    ("POST", "/mcp"),
    ("POST", "/token"),
    ("GET", "/app/"),
    ("POST", "/app/sign-in"),
    ("GET", "/api/v1/memory/quality"),
]
HEADERS = {
    "Host": "localhost:3000",
    "Origin": "http://localhost:3000",
    "Authorization": "Basic YTpi",
    "Cookie": "recall_session=a; recall_notice=b",
    "Content-Type": "multipart/form-data; boundary=a; charset=utf-8",
    "X-Forwarded-For": "192.0.2.1, 192.0.2.2",
    "X-Forwarded-Proto": "http",
    "X-Recall-Secret": "a",
    "MCP-Protocol-Version": "2025-06-18",
}
EVENTS = [
    {"session_id": "s1", "cwd": "/src", "source": "startup", "prompt": PROMPTS[1]}
    | {"tool_name": "mcp__recall__diary", "tool_input": {"content": "Tea"}},
    {"conversation_id": "s2", "workspace_roots": ["/src"], "prompt": PROMPTS[2]},
]
