"""Keeps e-mail addresses out of ids, names and text."""

import re
import secrets

from peerwell.sources.options import ReadOptions
from peerwell.text.markup import plain_title
from peerwell.text.pseudonyms import Pseudonyms

_KEY_OF_THIS_PROCESS = secrets.token_hex(32)
_LOCAL = r"(?<![\w.+=%-])(?:mailto:)?([\w.+=%-]{1,200}+(?:'[\w.+=-]{1,64}+)?)"
_DOMAIN = r"((?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24})\b"
_ADDRESS = re.compile(
    rf"(?<![\w.+=%-])[\w.+=%:'-]{{1,200}}(?:@|%40| ?[\[(]at[\])] ?){_DOMAIN}", re.IGNORECASE
)
# Mailman writes "ann at example.org", which only its words tell from "look at example.org".
_SPELLED = re.compile(rf"{_LOCAL}\s{{1,2}}at\s{{1,2}}(?!www\.){_DOMAIN}(?!/|\.\w)")
_LEADS_TO_A_SITE = re.compile(
    "look(?:s|ed|ing)?|available|found|online|more|is|are|it|them|one|here|out|up|site|website"
    "|page|forum|articles?|leaflets?|information|advice",
    re.IGNORECASE,
)
_MAIL_HOST = re.compile(r"mail|yahoo|outlook|icloud|proton|btinternet|^(?:aol|gmx|live|msn|me)\.")
_GONE = "[email]"


def pseudonyms(options: ReadOptions) -> Pseudonyms:
    """Keyed, since anybody can hash a list of likely addresses."""
    return Pseudonyms((options.id_key or _KEY_OF_THIS_PROCESS).encode())


def without_addresses(text: str, spelled_out: bool = False) -> str:
    """`spelled_out`: the text comes from an archive that writes every "@" as " at "."""

    def spelled(found: re.Match[str]) -> str:
        local, domain = found.groups()
        plainly = not local.isalpha() or _MAIL_HOST.search(domain.lower())
        likely = spelled_out and not _LEADS_TO_A_SITE.fullmatch(local)
        return _GONE if plainly or likely else found[0]

    return _SPELLED.sub(spelled, _ADDRESS.sub(_GONE, text))


def shown_name(name: str, member: str) -> str:
    """Many people's name is their address. Those get one made from their id."""
    name = without_addresses(plain_title(name[:200]), spelled_out=True)
    return name if name and _GONE not in name and "@" not in name else f"Member {member[:6]}"
