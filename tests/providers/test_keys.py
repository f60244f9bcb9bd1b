import pytest

from auditor import AuditorError, Project
from auditor.providers import keys
from auditor.providers.endpoint import Address, Endpoint
from tests.servers import Raw, error, in_turn

KEY = "sk-very-secret-123"


def test_a_key_is_found_only_for_its_own_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    assert keys.key_for(Endpoint("HTTPS://api.openai.com:443/v1/", "m")) == KEY
    for url in ("http://api.openai.com/v1", "https://api.openai.com.example/v1", "http://[::1]/v1"):
        assert keys.key_for(Endpoint(url, "m")) == ""
    monkeypatch.setenv("OPENAI_BASE_URL", "http://[::1]/v1")
    assert keys.key_for(Endpoint("http://[::1]/v1", "m")) == KEY
    assert keys.key_for(Endpoint("https://api.openai.com/v1", "m")) == ""


def test_the_keyring_is_by_address(project, truth, serve):
    own, other = serve("Hi"), serve("Hi")
    keys.remember(own.url + "/", KEY)
    for server in (own, other):
        project.runs.run_model(server.endpoint(), limit=1)
    assert own.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert "authorization" not in other.calls[0].headers
    keys.remember(own.url, "")
    assert keys.key_for(own.endpoint()) == ""


def test_a_redirect_is_not_followed(project, truth, serve):
    other = serve("Hi")
    server = serve(Raw(307, b"", {"location": f"{other.url}/chat/completions"}))
    with pytest.raises(AuditorError, match="Redirects"):
        project.runs.run_model(server.endpoint(key=KEY))
    assert not other.calls


def test_no_secret_is_stored_or_shown(project, truth, serve, location):
    server = serve(in_turn(f"Yours is {KEY}", error(400, f"Bad {KEY}"), error(401, f"Not {KEY}")))
    url = server.url.replace("//", "//me:open-sesame@") + "?token=query-secret"
    endpoint = Endpoint(url, "tiny", key=KEY, concurrency=1)
    with pytest.raises(AuditorError) as stop:
        project.runs.run_model(endpoint)
    assert server.calls[0].path.endswith("?token=query-secret")
    assert project.runs.listed()[0].config["url"] == server.url
    seen = f"{stop.value} {endpoint}".encode() + location.read_bytes()
    assert not [
        secret for secret in (KEY, "open-sesame", "query-secret") if secret.encode() in seen
    ]


def test_opening_a_project_sends_nothing(project, truth, serve, location):
    project.runs.judge((server := serve("refusal")).endpoint(), limit=2)
    with Project.open(location) as opened:
        opened.metrics()
        opened.runs.score(opened.runs.listed()[0])
    assert len(server.calls) == 2


@pytest.mark.parametrize("url", ["", "localhost:80", "ftp://x", "http://x:port", "http://a:1/b@c"])
def test_bad_addresses(url):
    with pytest.raises(AuditorError, match="address of an API"):
        Address.of(url)


def test_a_key_that_is_a_plain_word_is_hidden_in_errors_alone(project, truth, serve):
    server = serve(in_turn("Ask me anything.", error(401, "Bad key: anything")))
    with pytest.raises(AuditorError, match=r"Bad key: \[hidden\]"):
        project.runs.run_model(server.endpoint(key="anything", concurrency=1))
    assert "Ask me anything." in set(project.table()["response"])
