"""A company's proxies and certificate authority, all staged on the loopback interface."""

import os
import socket
import ssl
import sys

import httpx
import pytest
import trustme

from auditor.domain.transcript import Turn
from auditor.providers import network
from auditor.providers.calls import Request
from auditor.providers.client import Client
from auditor.providers.endpoint import Endpoint, EndpointError
from tests.servers import error

HOST = "model.test"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    """None of this computer's settings. `HOST` is this computer, and no other name is looked up."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "unused.test")  # With any variable, the system isn't asked.
    look_up, known = socket.getaddrinfo, dict.fromkeys((HOST, "127.0.0.1"), "127.0.0.1")
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: look_up(known[host], *rest))


def ask(url):
    with Client(Endpoint(url, "tiny")) as client:
        return client.ask(Request([Turn.saying("user", "Hello")])).content


@pytest.fixture
def private(serve, tmp_path):
    """The address of a server with a private authority, and the file that holds the authority."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    server = serve("Hello.")
    server.greet = lambda connection: context.wrap_socket(connection, server_side=True)
    return f"https://{HOST}:{server.server_port}/v1", str(tmp_path / "company.pem")


def test_an_unknown_authority_is_the_cause_given_and_can_be_named(private, monkeypatch):
    url, authority = private
    with pytest.raises(EndpointError, match=r"certificate isn't trusted.*SSL_CERT_FILE"):
        ask(url)
    monkeypatch.setenv("SSL_CERT_FILE", authority)
    assert ask(url) == "Hello."
    with pytest.raises(EndpointError, match="mismatch"):
        ask(url.replace(HOST, "127.0.0.1"))


@pytest.mark.skipif(sys.platform != "linux", reason="the system's store is staged through OpenSSL")
def test_the_systems_authorities_are_trusted(private, monkeypatch):
    url, authority = private
    paths = ssl.get_default_verify_paths()._replace(cafile=authority)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda c: c.load_verify_locations(authority)
    )
    assert ask(url) == "Hello."


def test_a_stale_certificate_file_stops_only_what_needs_it(private, serve, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with pytest.raises(EndpointError, match=r"SSL_CERT_FILE names .*gone\.pem.*unset it"):
        ask(private[0])
    assert ask(serve("Hello.").url) == "Hello."


def test_calls_go_through_a_proxy_unless_they_are_for_this_computer(serve, monkeypatch):
    proxy = serve("From the proxy.")
    monkeypatch.setenv("HTTP_PROXY", f"ana:secret@127.0.0.1:{proxy.server_port}")
    monkeypatch.setenv("NO_PROXY", "fd00::/8")
    assert ask(f"http://{HOST}/v1") == "From the proxy."
    assert proxy.calls[0].headers["proxy-authorization"] == "Basic YW5hOnNlY3JldA=="
    assert ask(serve("Direct.").url) == "Direct."
    proxy.answer = lambda call: error(407)
    with pytest.raises(EndpointError, match="proxy's user name and password"):
        ask(f"http://{HOST}/v1")


def test_calls_go_through_a_socks_proxy_which_is_named_when_it_fails(serve, monkeypatch):
    proxy, replies = serve("Hello."), [b"\5\0", b"\5\0\0\1\x7f\0\0\1\0\x50"]

    def greet(connection):
        for reply in replies:
            connection.recv(256)
            connection.sendall(reply)
        return connection

    proxy.greet = greet
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_port}")
    assert ask(f"http://{HOST}/v1") == "Hello."
    replies[:] = [b"Not SOCKS"]
    with pytest.raises(EndpointError, match=f"the proxy at 127.0.0.1:{proxy.server_port}"):
        ask(f"http://{HOST}/v1")


@pytest.mark.parametrize(
    "proxy", ["socks4://ana:secret@127.0.0.1", "http://ana:secret/@127.0.0.1", "http://"]
)
def test_a_proxy_that_cant_be_used_is_neither_skipped_nor_shown(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(EndpointError, match="Set HTTP_PROXY") as raised:
        ask(f"http://{HOST}/v1")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("2001:db8::/48", "[2001:db8::1]", "[2001:db8:1::1]"),
        ("192.0.2.0/25", "192.0.2.9:8000", "192.0.2.200"),
        ("*.Corp.test", "llm.corp.test", "notcorp.test"),
        ("corp.test:8000", "corp.test:8000", "corp.test"),
    ],
)
def test_no_proxy_takes_ranges_and_domains(entry, direct, proxied, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", f"unused.test, {entry}")
    assert network.proxy_for(httpx.URL(f"https://{direct}")) is None
    assert network.proxy_for(httpx.URL(f"https://{proxied}")).url.port == 1
