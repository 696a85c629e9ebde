"""Where a forum's database is, and how to reach it safely."""

import ipaddress
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from peerwell.errors import InputError

ENCRYPTION = {
    "auto": "Required, unless the database is on this machine",
    "always": "Always required",
    "never": "None: the network between them is private",
}
_SHAPES = {  # these go into SQL or into messages
    "host": (r"[\w.:-]{1,253}", "Give the database's server as a name or number alone."),
    "port": (r"[0-9]{1,5}", "The port is a number, usually 3306."),
    "database": (r"[\w$ .-]{1,64}", "A database's name has letters, digits and _ - . or $."),
    "user": (r"[\w$.@-]{1,80}", "An account's name has letters, digits and _ - . @ or $."),
    "prefix": (r"[\w$]{0,40}", "The tables' prefix has only letters, digits and _."),
    "encryption": ("|".join(ENCRYPTION), f"Encryption is one of: {', '.join(ENCRYPTION)}."),
}


@dataclass(frozen=True)
class Account:
    host: str
    port: int
    database: str
    user: str
    password: str = field(repr=False)
    prefix: str
    encryption: str
    authority: str  # a file of certificates to trust, in place of the system's

    @classmethod
    def of(cls, values: Mapping[str, str]) -> Self:
        typed = {name: values.get(name, "").strip() for name in (*_SHAPES, "authority")}
        for name, (shape, advice) in _SHAPES.items():
            if not re.fullmatch(shape, typed[name]):
                raise InputError(advice)
        if not 0 < (port := int(typed.pop("port"))) < 2**16:
            raise InputError(_SHAPES["port"][1])
        if typed["host"].count(":") == 1:
            raise InputError("Give the database's server and its port apart.")
        return cls(port=port, password=values.get("password", ""), **typed)

    @property
    def is_local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def is_encrypted(self) -> bool:
        return self.encryption == "always" or (self.encryption == "auto" and not self.is_local)

    def tls(self) -> ssl.SSLContext | None:
        """It checks both the certificate and the server's name."""
        if not self.is_encrypted:
            return None
        try:
            if self.authority and not Path(self.authority).is_file():
                raise FileNotFoundError
            return ssl.create_default_context(cafile=self.authority or None)
        except (OSError, ValueError):
            raise InputError(
                "The authority's certificate must be a PEM file on the machine that runs Peerwell."
            ) from None
