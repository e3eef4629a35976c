"""Access to the owner's workspace, which by default is limited to a browser on this machine."""

import os
import secrets
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

SHARED_VARIABLE = "W2V_EXPLORER_SHARED"  # set by `serve --shared`
ONE_WORKSPACE_VARIABLE = "W2V_EXPLORER_ONE_WORKSPACE"
ALLOWED_VARIABLE = "W2V_EXPLORER_ALLOW"  # the samples that visitors may download
OWNER_KEY_VARIABLE = "W2V_EXPLORER_OWNER_KEY"  # authenticates the owner on a shared server
MIN_OWNER_KEY_LENGTH = 20
# The headers in which a browser or a proxy names a host.
_HOST_HEADERS = {
    "host",
    "origin",
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-real-ip",
}


def is_loopback(address: str | None) -> bool:
    """Return whether `address` (an IP, host[:port] or URL) is loopback. False if invalid."""
    address = (address or "").strip()
    try:
        if "[" in address or "/" in address or address.count(":") < 2:  # anything but bare IPv6
            address = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        return address == "localhost" or ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


class AccessPolicy:
    """The access policy of a server bound to `address`, where None means all interfaces."""

    def __init__(self, address: str | None) -> None:
        self.is_shared = bool(os.environ.get(SHARED_VARIABLE))
        self._is_single_workspace = (
            not self.is_shared and os.environ.get(ONE_WORKSPACE_VARIABLE) == "1"
        )
        self.has_owner = self._is_single_workspace or (is_loopback(address) and not self.is_shared)

    def is_owner_key(self, key: str | None) -> bool:
        """Return whether `key` is the owner key of a shared server."""
        owner_key = os.environ.get(OWNER_KEY_VARIABLE, "") if self.is_shared else ""
        is_same = secrets.compare_digest(owner_key.encode(), (key or "").encode(errors="replace"))
        return is_same and len(owner_key) >= MIN_OWNER_KEY_LENGTH

    def is_owner(self, headers: Iterable[tuple[str, str]], *addresses: str | None) -> bool:
        """Return whether a request gets the owner's workspace.

        `addresses` are the request's other known addresses. A proxy makes remote clients appear to
        be on loopback. `headers` can be forged, so they can deny access but never grant it.
        """
        header_values = [value for name, value in headers if name.lower() in _HOST_HEADERS]
        hosts = [
            *(part for value in header_values for part in value.split(",")),
            *filter(None, addresses),
        ]
        return self._is_single_workspace or (
            self.has_owner and bool(header_values) and all(map(is_loopback, hosts))
        )
