"""The one HTTP client, which takes this computer's proxy and its certificate authorities."""

import os
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import socksio
import truststore

from auditor.errors import InputError
from auditor.providers.endpoint import is_local

UNREACHED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
"""The errors of a request that never got to its server."""


class NetworkError(InputError):
    """A proxy's or a certificate's settings are in the way, so trying again won't help."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause}. {advice}")
        self.cause, self.advice = cause, advice


def http_client(**options: Any) -> httpx.Client:
    """Takes `httpx.Client`'s options. Its requests may also raise `NetworkError`."""
    return httpx.Client(transport=_Routes(), trust_env=False, **options)


class _Routes(httpx.BaseTransport):
    """Chooses the way to each server when it is first called, as after a redirect."""

    def __init__(self) -> None:
        self._routes: dict[object, tuple[httpx.HTTPTransport, httpx.Proxy | None]] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        if (origin := (url.scheme, url.netloc)) not in self._routes:
            proxy = proxy_for(url)
            self._routes[origin] = httpx.HTTPTransport(_trust(url), proxy=proxy), proxy
        transport, proxy = self._routes[origin]
        try:
            return transport.handle_request(request)
        except (*UNREACHED, socksio.SOCKSError) as error:
            _check_certificate(error)
            if not proxy:
                raise
            through = f"through the proxy at {proxy.url.netloc.decode()}"
            raise httpx.ProxyError(f"{str(error) or type(error).__name__}, {through}") from None

    def close(self) -> None:
        for transport, _ in self._routes.values():
            transport.close()


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """The proxy that the environment, or else the system, names for an address."""
    proxies = getproxies()
    given = proxies.get(url.scheme) or proxies.get("all")
    if not given or is_local(url.host):
        return None
    exceptions = proxies.get("no", "").lower().replace(",", " ").split()
    if any(_covers(entry, url) for entry in exceptions) or proxy_bypass(url.host):
        return None
    with suppress(ValueError, httpx.InvalidURL):
        address = httpx.URL(given if "://" in given else f"http://{given}")
        # An “@” after the host means that part of a password was taken for the host.
        if address.host and "@" not in address.path + address.fragment + address.query.decode():
            secure = address.scheme == "https"
            return httpx.Proxy(address, ssl_context=_trust(address) if secure else None)
    raise NetworkError(  # It isn't shown, since it may hold a password.
        "This computer's proxy setting is no address of an HTTP or SOCKS5 proxy",
        f"Set {url.scheme.upper()}_PROXY to one such as http://host:port or socks5://host:port.",
    )


def _covers(entry: str, url: httpx.URL) -> bool:
    """Whether an entry of NO_PROXY, which is a range or a domain, takes in an address."""
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry.strip("[]"), strict=False)
    domain = "." + entry.rpartition("://")[2].lstrip("*.")
    names = url.host, url.netloc.decode()
    return entry == "*" or any(f".{name}".endswith(domain) for name in names)


def _trust(url: httpx.URL) -> ssl.SSLContext:
    """The authorities that the environment names, or else the system's."""
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    if url.scheme != "https" or not (file or folder):
        # Never shared: truststore changes a context's settings during each handshake.
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return _named_authorities(file, folder)
    except OSError:
        raise NetworkError(
            f"SSL_CERT_FILE names {file}, which is missing or holds no certificates",
            "Correct it, or unset it to use the system's certificates.",
        ) from None


@cache
def _named_authorities(file: str | None, folder: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=file, capath=folder)


def _check_certificate(error: BaseException | None) -> None:
    """Raise `NetworkError` if a certificate that was refused lies behind this error."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if error:
        raise NetworkError(
            f"The server's certificate isn't trusted ({getattr(error, 'verify_message', error)})",
            "If your company has its own certificate authority, add that to the system's "
            "certificates, or set SSL_CERT_FILE to a file that holds it.",
        ) from None
