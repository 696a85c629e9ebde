"""What the sender of a mail wrote, without quoted mail, signatures or the list's footer."""

import re

from peerwell.sources import limits
from peerwell.text.html_posts import from_html
from peerwell.text.markup import plain_text

_HEAD = re.compile(r"\A.{0,2000}?<head\b.*?</head>", re.IGNORECASE | re.DOTALL)
_EMBEDDED = re.compile(r"data:[\w/+.-]+;base64,[\w+/=\s]+")
_NOT_OWN = re.compile(
    r"<(blockquote)\b[^<>]*>|<(div)\s[^<>]{0,300}?(?:gmail_signature|moz-signature"
    r"|id=\"Signature\")[^<>]*>",
    re.IGNORECASE,
)
_WROTE = re.compile(
    r"(?<!\bI )\b(?:wrote|writes|schrieb|a écrit|escribió|ha scritto|schreef|escreveu|skrev)\b"
    r"[^\n]{0,120}:\s*$|^Quoting .*:$"
)
# Without a time of day or an address, it may be "On 3 May 2021 my doctor wrote:".
_DATED = re.compile(r"(?:On|At|Am|Le|El|Il|Op|Em|Den|In a message) .{0,200}(?:\d:\d\d|\w@\w)")
_READING = re.compile(r">[ =]?\d")
# Each of these starts something that runs to the end of the mail.
_THE_REST = re.compile(
    r"""^(?:
        --[ ]$
      | [ ]*-{2,}[ ]?(?:Original[ ]Message|Forwarded[ ]message|next[ ]part|Ursprüngliche[ ]Nachricht
            |Message[ ]d'origine|Mensaje[ ]original)
      | Begin[ ]forwarded[ ]message:
      | -----BEGIN[ ]PGP[ ]SIGNATURE
      | -=-=-=-=-=-
      | [ ]*\*?(?:From|Von|De|Van)[ ]?:.*\n(?:.*\n){0,2}?[ ]*\*?(?:Sent|Date|Gesendet|Envoyé|Enviado
            |Verzonden)[ ]?:
      | (?:[-_]{20,}+|--)[ ]*\n\s{0,9}(?:.*\n){0,2}?.{0,200}(?:mailing[ ]list(?:[ ]--.*)?$
            |to[ ]unsubscribe|/listinfo/)
      | You[ ]received[ ]this[ ]message[ ]because[ ]you[ ]are[ ]subscribed
      | To[ ]unsubscribe[ ](?:from[ ]this[ ](?:list|group)|send[ ]an[ ]email)
    )""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
# A bare "--" may be a signature's mark that lost its space, or the member's own divider.
_SHORT_SIGNATURE = re.compile(r"\n--\n(?:.{0,59}[^.!?\n]\n){0,5}.{0,59}[^.!?\n]\Z")
_FURNITURE = re.compile(
    r"^(?:Sent from (?:my (?:iPhone|iPad|Android|Samsung|Galaxy|BlackBerry|phone|mobile)|Yahoo Mail"
    r"|Mail for|Outlook)[\w ]{0,30}\.?|Get Outlook for .*|[-_]{20,}) *$",
    re.MULTILINE,
)
_WRAPPED = re.compile(r"^(.{54,79}\S) ?\n(?=[^\W\d]|\d+ )", re.MULTILINE)


def own_words(body: str, is_html: bool) -> str:
    if is_html:
        markup = limits.within_post_limit(_EMBEDDED.sub("", _HEAD.sub("", body)))
        body = from_html(_NOT_OWN.sub(r'<\1\2 class="quote">', " ".join(markup.split())))
    text = _unquoted(limits.within_post_limit(body).splitlines())
    if rest := _THE_REST.search(text):
        text = text[: rest.start()]
    text = _SHORT_SIGNATURE.sub("", _FURNITURE.sub("", text).strip()).removesuffix("\n--")
    text = re.sub(r"\n{3,}", "\n\n", _WRAPPED.sub(r"\1 ", text))
    return plain_text(text, opens=True)


def _unquoted(lines: list[str]) -> str:
    marked = [False, *(line.lstrip().startswith(">") for line in lines), False]
    kept: list[str] = []
    heading = False  # whether the lines kept last may introduce a quotation
    for number, line in enumerate(lines, 1):
        alone = not (marked[number - 1] or marked[number + 1])
        if marked[number] and not (alone and _READING.match(line) and not _introduces(kept)):
            if heading:
                _drop_attribution(kept)
            heading = False
        elif _WROTE.search(line[-300:]) and (start := _dated_start([*kept[-2:], line])):
            del kept[len(kept) - start + 1 :]
            heading = False
            if not any(marked[number + 1 : number + 5]) and any(map(str.strip, kept)):
                break  # the mail that is answered follows, with no marks
        else:
            kept.append(line)
            heading = heading or bool(line.strip())
    return "\n".join(kept)


def _dated_start(lines: list[str]) -> int:
    """How many of the last lines make up "On 3 May at 10:00, Ann wrote:", or 0."""
    for count, line in enumerate(reversed(lines), 1):
        if not line.strip():
            break
        if _DATED.match(line.lstrip()):
            return count
    return 0


def _introduces(kept: list[str]) -> bool:
    return any(_WROTE.search(line[-300:]) for line in kept[-2:])


def _drop_attribution(kept: list[str]) -> None:
    while kept and not kept[-1].strip():
        kept.pop()
    if kept and len(kept[-1]) < 120:
        last = kept[-1]
        if (_WROTE.search(last) and not re.search(r"[.!?] \w+ \w+ ", last)) or "-Original" in last:
            kept.pop()
    kept.append("")
