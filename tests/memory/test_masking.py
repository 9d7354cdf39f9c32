import json

import pytest

from diary.access.gate import new_secret
from diary.memory.masking import MASK, mask

# Put together here, so that no scanner of repositories takes this file for a leak.
RANDOM = "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVcXz12"
PREFIXES = """sk- sk-ant-api03- sk-proj- sk_live_ rk_test_ ghp_ github_pat_ glpat- xoxb- AIza npm_ hf_ pypi-Ag whsec_
    glrt- xoxc- r8_ pplx- sb_secret_ dckr_pat_ hvs. dp.st.dev. ntn_ tskey-auth- lin_api_ dop_v1_ 1//0"""
TOKENS = [
    *(prefix + RANDOM for prefix in PREFIXES.split()),
    "AKIA" + RANDOM[:16].upper(),
    f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    "recall_" + "0f" * 32,
    "cio" + RANDOM[:32],
    "SK" + "0f" * 16,
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["{}", "use {} for it.", "İ '{}'", "a\\n{}\\nb", "密钥{}。", "({})"])
def test_a_token_is_masked_wherever_it_stands(token, around):
    assert mask(around.format(token)) == around.format(MASK)


@pytest.mark.parametrize("name", ["guardian", "coding", "scope", "client", "access", "refresh"])
def test_recalls_own_secrets_are_masked(name):
    assert mask(f"it is {new_secret(name)}.") == f"it is {name}_{MASK}."


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgres://app:{}@db.example.com:5432/app", "s3cr@t!"),
        ("redis://:{}@localhost", "hunter"),
        ("https://{}@example.com/a/b.git", RANDOM),
        ("export DB_PASSWORD={}", "swordfish"),
        ("PGPASSWORD={} psql", "swordfish"),
        ("password: {}\nuser: me", "swordfish"),
        ('{{"password": "{}", "user": "me"}}', "correct horse"),
        ('{{\\"apiKey\\": \\"{}\\"}}', "abcdef123456"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfiCY"),
        ("AWS_SECRET_ACCESS_KEY={}", "/Jalr/K7MDENG+bPxRfiCYwJalrK7MDENGbPxRfi"),
        ("SECRET_KEY = '{}'", "django-insecure-a#b$c"),
        ("STRIPE_KEY={}", RANDOM),
        ("curl -H 'Authorization: Bearer {}' x", RANDOM),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("X-Api-Key: {}", "550e8400-e29b-41d4-a716-446655440000"),
        ("Cookie: {}", "session=abcdef123456; theme=dark"),
        ("https://example.com/?access_token={}&page=2", RANDOM),
        ("curl -u me:{} https://example.com", "swordfish"),
        ("mysql -u root -p{} app", "swordfish"),
        ("deploy --token {} --yes", "abc123def456"),
        ("the password is {}.", "hunter2"),
        ("my api key is {}, use it", RANDOM),
        ("sshpass -p {} ssh host", "swordfish"),
        ("docker login -u me -p {}", "swordfish"),
        ("redis-cli -a {} ping", "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("Server=db;Pwd={};", "swordfish"),
        ("**Password:** {}", "hunter2"),
        ("GH_PAT={}", "abc123def456"),
        ("use the key {} for staging", RANDOM),
        ("heslo je {}", "Tajne123"),
        ("password={}", "123456"),
        ("the bot is 1234567890:{}.", "AA" + RANDOM[:31] + "_-"),
        ("https://api.telegram.org/bot123456789:{}/getMe", "AA" + RANDOM[:33]),
        ("Client('AC" + "1e" * 16 + "', '{}')", "0f" * 16),
    ],
)
def test_a_secret_is_known_by_its_place(around, secret):
    assert mask(around.format(secret)) == around.format(MASK)
    assert mask(around.format(MASK)) == around.format(MASK)


@pytest.mark.parametrize("escape", [str, json.dumps])
@pytest.mark.parametrize("end", ["\nAb==\n-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_goes_whole_even_when_cut_short(escape, end):
    text = f"before\n-----BEGIN RSA {'PRIVATE'} KEY-----\n{RANDOM}\n{RANDOM}{end}\nand after"
    assert mask(escape(text)) == escape(f"before\n{MASK}\nand after")


@pytest.mark.parametrize(
    "text",
    [
        "revert 53eda78f0c1b2a3d4e5f60718293a4b5c6d7e8f9, id 550e8400-e29b-41d4-a716-446655440000",
        "sha256:" + "ab" * 32,
        "see src/auth/token_store.py:120 and /home/me/.ssh/key",
        "the password is wrong and the token is expired",
        "Never log a password: it ends up in the backups.",
        "def login(password: str, token: Token | None = None):",
        "login(password=password, token=self.token)",
        "api_key = os.environ['API_KEY']",
        "TOKEN=${GITHUB_TOKEN} PASSWORD=$PW API_KEY=<your key>",
        "max_tokens=4096, key=lambda row: row.id, key: 'user_profile_v2'",
        "https://example.com:8080/a@b git@github.com:me/repo.git ssh://git@example.com/x",
        "task-runner-for-the-2nd-stage and sk-learn-is-a-library",
        "the bearer of bad news; password reset2024 flow".replace("2024", ""),
        "private_key: ~/.ssh/id_ed25519",
        "the cio said that account AC" + "1e" * 16 + " is in SK, at 20260305:AAPL",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "name", ["re_compile_pattern_for_all_the_things", "npm_config_registry_2_fallback", "key-value-store-for-sessions"]
)
def test_a_name_that_only_begins_like_a_token_stays(name):
    assert mask(name) == name


def test_a_twilio_key_goes_with_its_secret():
    assert mask(f"SK{'0f' * 16}:{RANDOM[:32]}") == f"{MASK}:{MASK}"
