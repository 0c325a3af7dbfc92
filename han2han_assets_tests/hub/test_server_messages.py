"""What the server says about a refusal reaches the user."""

import pytest

from han2han_assets.errors import UserError
from han2han_assets.inputs import uploads
from han2han_assets.inputs.resolver import Resolver
from han2han_assets_tests.hub.stand_in import GITHUB, SIGNATURE, TOKEN, Answer

ON_HUB, ON_GITHUB = "hf://datasets/me/set/rows.jsonl", "github://me/code/rows.jsonl"
REMEDY = "Enable access to gated repositories in your token's settings."
USAGE = "You have downloaded 2 TB over the last 30 days."


@pytest.fixture(autouse=True)
def _served(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.add("me/set", {"rows.jsonl": b"{}\n"})
    hub.add("me/code", {"rows.jsonl": b"{}\n"}, root=GITHUB)


def refusal(hub, requests, answer, address=ON_HUB):
    hub.fail(requests, answer, always=True)
    with pytest.raises(UserError) as error:
        Resolver().files("pool.files", [address])
    return str(error.value)


@pytest.mark.parametrize("requests", ["/api", "HEAD", "GET .*jsonl"])
@pytest.mark.parametrize("code", ["", "GatedRepo"])
def test_a_403(hub, requests, code):
    assert refusal(hub, requests, Answer(403, X_Error_Code=code, X_Error_Message=REMEDY)).endswith(f'"{REMEDY}"')


def test_a_403_from_github(hub):
    answer = Answer(403, {"message": "API rate limit exceeded"})
    assert refusal(hub, "/repos/", answer, ON_GITHUB).endswith('"API rate limit exceeded"')


@pytest.mark.parametrize("requests", ["HEAD", "GET .*jsonl"])
def test_the_egress_limit(hub, requests):
    message = refusal(hub, requests, Answer(402, X_Error_Code="EgressLimitReached", X_Error_Message=USAGE))
    assert "30-day download allowance" in message
    assert USAGE in message
    assert "minutes" not in message


@pytest.mark.parametrize(
    ("requests", "call"),
    [
        ("GET /api", lambda: uploads.find("me/set")),
        ("/create", lambda: uploads.create("me/new", public=False)),
        ("/commit/", lambda: uploads.commit("me/set", {"a.txt": b"a"}, [], message="Add", parent=None)),
    ],
)
def test_a_403_on_publishing(hub, requests, call):
    hub.fail(requests, Answer(403, {"error": "Private storage limit reached"}))
    with pytest.raises(UserError, match='The server says: "Private storage limit reached"'):
        call()


def test_the_message_is_one_short_line_without_secrets(hub):
    words = f"See\nhttps://me:secret@hub.example/settings?signature={SIGNATURE} \x1b[2J" + "x" * 5000
    message = refusal(hub, "/api", Answer(403, {"error": words}))
    assert '"See https://hub.example/settings \\x1b[2Jxx' in message
    assert len(message) < 1000


def test_a_web_page_is_not_quoted(hub):
    assert "says" not in refusal(hub, "/api", 403)
