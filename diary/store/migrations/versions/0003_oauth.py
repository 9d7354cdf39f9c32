"""OAuth tables. The original's clients and live tokens move in, so that its connectors stay logged in."""

import json
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SCHEMA = """
CREATE TABLE oauth_clients (
    id TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    redirect_uris JSON NOT NULL,
    secret_hash TEXT,
    created_at TEXT NOT NULL,
    approved_at TEXT
);

CREATE TABLE oauth_grants (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    client_id TEXT NOT NULL,
    audience TEXT NOT NULL,
    redirect_uri TEXT NOT NULL,
    code_challenge TEXT,
    guardian_hash TEXT,
    created_at TEXT NOT NULL,
    last_used TEXT,
    FOREIGN KEY (client_id) REFERENCES oauth_clients (id) ON DELETE CASCADE
);

CREATE TABLE oauth_tokens (
    id INTEGER NOT NULL PRIMARY KEY,
    token_hash TEXT NOT NULL UNIQUE,
    grant_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    FOREIGN KEY (grant_id) REFERENCES oauth_grants (id) ON DELETE CASCADE
);
CREATE INDEX oauth_tokens_by_grant ON oauth_tokens (grant_id)
"""

ORIGINALS = ("original_oauth_tokens", "original_oauth_codes", "original_oauth_clients")
LONG_AGO = "1970-01-01T00:00:00.000000+00:00"


def upgrade() -> None:
    conn = op.get_bind()
    for statement in SCHEMA.split(";"):
        conn.exec_driver_sql(statement)
    present = [table for table in ORIGINALS if sa.inspect(conn).has_table(table)]
    # The sequence also remembers keys whose rows were deleted.
    traces = [*present, "api_keys", "sqlite_sequence WHERE name = 'api_keys' AND seq > 0"]
    if any(conn.exec_driver_sql(f"SELECT 1 FROM {trace}").first() for trace in traces):
        conn.exec_driver_sql("INSERT INTO settings VALUES ('auth_configured', 'yes')")
    if "original_oauth_clients" in present and "original_oauth_tokens" in present:
        for client in conn.exec_driver_sql("SELECT * FROM original_oauth_clients ORDER BY rowid").all():
            _adopt(conn, client)
    for table in present:
        op.drop_table(table)


def _adopt(conn: sa.Connection, client: sa.Row[*tuple[str, ...]]) -> None:
    uris, created_at = _uris(client.redirect_uris), _instant(client.created_at)
    tokens = conn.exec_driver_sql(
        "SELECT * FROM original_oauth_tokens WHERE client_id = ? AND NOT coalesce(revoked, 0) ORDER BY rowid",
        (client.client_id,),
    ).all()
    conn.exec_driver_sql(
        "INSERT INTO oauth_clients VALUES (?, ?, ?, NULL, ?, ?)",
        (client.client_id, client.client_name or "", json.dumps(uris), created_at, created_at if tokens else None),
    )
    if not tokens:
        return
    # The original did not record which login a token came from, or for which endpoint: it opened them all.
    grant_id = conn.exec_driver_sql(
        "INSERT INTO oauth_grants (client_id, audience, redirect_uri, created_at) VALUES (?, '*', ?, ?)",
        (client.client_id, uris[0] if uris else "", created_at),
    ).lastrowid
    for token in tokens:
        kind = "refresh" if "refresh" in str(token.token_type).lower() else "access"
        conn.exec_driver_sql(
            "INSERT INTO oauth_tokens (token_hash, grant_id, kind, expires_at) VALUES (?, ?, ?, ?)",
            (token.token_hash, grant_id, kind, _instant(token.expires_at)),
        )


def _uris(text: str) -> list[str]:
    try:
        return [str(uri) for uri in json.loads(text)]
    except (ValueError, TypeError):
        return text.replace(",", " ").split()


def _instant(text: str) -> str:
    """A token whose expiry cannot be read has expired. That costs a login, where failing would keep the diary shut."""
    try:
        moment = datetime.fromisoformat(text)
    except (ValueError, TypeError):
        return LONG_AGO
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
