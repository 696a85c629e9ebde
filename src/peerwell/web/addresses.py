"""Where the site listens, and the address that people use."""

import errno
import ipaddress
import os
import socket
from urllib.parse import urlsplit

from peerwell.errors import InputError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


def listen(host: str, port: int) -> socket.socket:
    """Take the port at once, so that a clash shows before a long import and not after."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use. Stop what is using it, or choose another "
                "with --port."
            ) from None
        # Failures to look a name up have negative numbers.
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}.") from None


def is_loopback(listener: socket.socket) -> bool:
    return listener.getsockname()[0] in LOOPBACK_HOSTS


def own_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def host_of(address: str) -> str:
    """An address's host as the Host header has it, less the port. Empty if it has none."""
    try:
        host = urlsplit(address).hostname or ""
    except ValueError:
        return ""
    return f"[{host}]" if ":" in host else host


def clean_address(url: str) -> str:
    """A site's address as scheme, host and port. The site cannot live below a path."""
    problem = InputError(
        f"{url!r} will not do as the site's address. Give a whole one, starting with https:// "
        "and with no path, like https://peerwell.example.org."
    )
    try:
        parts = urlsplit(url.strip().rstrip("/"))
        sound = parts.hostname and parts.port != 0 and parts.scheme in ("http", "https")
    except ValueError:
        raise problem from None
    if not sound or parts.path or parts.query or parts.fragment or parts.username:
        raise problem
    return parts.geturl()
