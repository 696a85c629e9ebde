"""What the words around a concept say of it: that it is absent, or how a drug is being used.

Words are tokens in lower case without apostrophes. No rule looks more than a few words away.
"""

import re
from collections.abc import Iterator, Sequence


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_REACH = 9  # words
_DENIALS = _set("""no not never without nor neither zero none dont doesnt didnt havent hasnt hadnt
isnt wasnt arent werent denies denied""")
# A denial reaches a concept only over these, so "did not help my pain" leaves the pain standing.
_BRIDGES = _set("""a an any more longer have has had having get gets got gotten getting feel feels
felt feeling experience experienced experiencing notice noticed suffer suffered suffering from with
been be being am is was really even ever yet actually real major significant noticeable serious
obvious other further new sign signs evidence history symptoms of problem problems issue issues
cause caused causes causing give gave gives make makes made me him her diagnosed develop developed
take takes taking taken took on use using used tried need single one all at the""")
_NO_DENIAL = re.compile(
    r"\b(?:(?:if|why|or|whether|wish)(?: \w+)? (?:not|dont|didnt|hadnt|never)|not without"
    r"|(?:not|isnt|wasnt) (?:from|the|on the) ?$|(?:never|not)\b.* the$)"
)
_ABSENT_BEFORE = re.compile(r"\b(?:negative for|free (?:of|from)|ruled? out|absence of)(?: any)?$")
_ABSENT_AFTER = re.compile(
    r"free\b(?! (?:of|from|on|for))|: (?:none|no)\b"
    r"|(?:(?:was|were|is|has|have|been|test|tests|came|back) )+(?:ruled out|negative)\b"
)
_UNMATCHED = re.compile(r"(?:like (?:this|that|it)|(?:this|that|so|as) (?:bad|much)|until|till)\b")
_JOINS = _set(", / & + and or nor plus")
_VERBS = _set("is isnt was has works seems helps")
_CLAUSE_ENDS = _set(". ! ? ; but because although though however") | {"\n", "\n\n", "\n\r\n"}

_DOSE = r"(?:\d\w*|mg|mcg|ml|iu|units?|doses?|tablets?|pills?|daily|er|xr|xl|sr|[.,](?= \d))"
_PADDING = (
    rf"(?: (?:{_DOSE}|a|an|the|my|his|her|their|some|of|low|high|small|generic|both|also|just"
    r"|only|weekly|oral|me|him|new|with))*$"
)
_TAKE = r"(?:tak(?:e|ing)|us(?:e|ing)|try(?:ing)?|start(?:ing)?|add(?:ing)?|be(?:ing)? on)"
_BEGIN = (
    rf"(?:{_TAKE}(?: (?:me|him|her))?(?: on| taking)?|(?:go|going|get|getting|put|putting)"
    r"(?: me| him| her| back)? on(?:to)?|(?:switch|chang|mov)\w*(?: \w+){0,4} to|prescrib\w+"
    r"|ask\w*(?: \w+){0,2} (?:for|about))"
)
_END = (
    r"(?:stop(?:ping)?|quit(?:ting)?|discontinu(?:e|ing)|drop(?:ping)?"
    r"|(?:come|coming|get|getting|go|going|wean|weaning|taper|tapering)(?: me)? off)"
    r"(?: taking| using)?"
)
_INTENT = (
    r"(?:(?:think\w*|thought|talk\w*) (?:of|about)|consider\w*|plan\w* (?:to|on)|should (?:i|we)"
    r"|(?:want\w*|like|hop\w+|about|going|due|trying|scared|afraid|supposed)"
    r"(?: me| him| her)? to|might|may|will|ill|suggest\w*(?: i| that i)?|recommend\w*(?: i)?"
    r"|whether to|(?:nervous|worried) about)(?: maybe| possibly| be)?"
)
_NOT = r"(?:not|without|never|dont|doesnt|didnt|havent|hasnt|wont|cant|cannot|couldnt)"
# The first rule that fits the words before a drug gives its use.
_USES = [
    (use, re.compile(rf"\b(?:{rule}){_PADDING}"))
    for use, rule in (
        (
            None,
            r"(?:if|when|do|did|are|have|can) you(?: \w+){0,2}|(?:anyone"
            r"|anybody)(?: \w+){1,3}",
        ),
        (
            "taking",
            rf"{_NOT}(?: \w+){{0,2}} (?:{_END}|stopped(?: taking| using)?)"
            rf"|(?:{_INTENT}|if i|me to) {_END}",
        ),
        ("stopped", r"no longer (?:on|tak\w+|us\w+|need)|used to (?:take|use|be on)"),
        (
            None,
            rf"{_NOT}(?: (?:want|to|be|been|ever|yet|going|currently))* (?:{_BEGIN}|on|taken"
            r"|tried|used|started)",
        ),
        (
            "considering",
            rf"{_INTENT} {_BEGIN}|considering|(?:thinking|asking) (?:of|about)|looking into"
            r"|suggest(?:ed|s|ing)|offered|interested in",
        ),
        (
            "stopped",
            rf"{_END}|(?:stopped|discontinued|dropped|ditched|gave up|finished)(?: taking| using"
            r"| on)?|off|(?:switch|chang|mov|swapp|withdraw)\w*(?: \w+)? from|(?:was|were"
            r"|had been) (?:previously |once )?(?:on|taking)|previously (?:on|took|used)",
        ),
        (
            "taking",
            r"takes?|taking|took|uses?|using|inject\w*|(?:re)?start(?:ed|ing)(?: me| him"
            r"| her)?(?: on)?|began|prescribed|added|(?:im|am|is|are|hes|shes|been|being|still"
            r"|now|currently|also|back|while|put|put \w+|went|stay\w*|days?|weeks?|months?"
            r"|years?) on|^on|(?:switched|changed|moved|swapped)(?: \w+){0,2} to|increased|upped"
            r"|my",
        ),
    )
]
_BETWEEN_DRUGS = re.compile(rf"(?:(?:{_DOSE}|[,/&+()]|and|or|plus|a|day|twice|once|of)(?: |$))*")
_ONWARD = re.compile(rf"(?:{_DOSE} )*(?:over |back )?to(?: {_DOSE})*")
_SWITCH_IN_MIND = re.compile(rf"\b{_INTENT} (?:switch|chang|mov|swap)\w*(?: \w+)? from{_PADDING}")
_STOPPED_AFTER = re.compile(
    r"(?:was|has been) (?:stopped|discontinued)|(?:\w+ ){0,2}any ?more"
    r"|(?:\w+ |, ){0,5}(?:but|and|then)(?: i| have| had to)* (?:stop(?:ped)?|quit|came off)"
    r"(?: taking)?(?: it\b| after| because| due| \.|$)"
)


def read(
    words: Sequence[str], spans: Sequence[tuple[int, int, str]]
) -> Iterator[tuple[bool, str | None]]:
    """For each (first word, last word, kind), in order: whether it is negated, and its use."""
    reached, negated, use, lead, last_kind = 0, False, None, "", ""
    for first, last, kind in spans:
        before = words[max(reached, first - _REACH) : first]
        after = words[last + 1 : last + 1 + _REACH]
        adjoins = bool(last_kind) and first - reached <= _REACH
        listed = adjoins and negated and _continues_denial(before, after)
        negated = listed or _denied(before, " ".join(after), kind)
        if kind == "drug":
            gap, follows = " ".join(before), adjoins and last_kind == "drug"
            if follows and _ONWARD.fullmatch(gap) and " from" in lead and use:
                use = "considering" if _SWITCH_IN_MIND.search(lead) else "taking"
            elif not (follows and _BETWEEN_DRUGS.fullmatch(gap)) or _starts_clause(gap, after):
                lead = _clause(words[max(0, first - _REACH) : first])
                use = _use(lead, " ".join(after), negated)
        yield negated, use if kind == "drug" else None
        reached, last_kind = last + 1, kind


def _denied(before: Sequence[str], after: str, kind: str) -> bool:
    if kind != "drug" and _ABSENT_AFTER.match(after):
        return True
    for at in range(len(before) - 1, -1, -1):
        if before[at] in _DENIALS:
            if kind == "drug" and before[at] == "without":
                return False  # nearly always "cannot manage without"
            said = " ".join(before[max(0, at - 2) :])
            return not (_NO_DENIAL.search(said) or _UNMATCHED.match(after))
        if before[at] not in _BRIDGES:
            break
    return bool(_ABSENT_BEFORE.search(" ".join(before[-3:])))


def _continues_denial(gap: Sequence[str], after: Sequence[str]) -> bool:
    """As in "no fever, cough or rash", but not "no fever, cough is worse"."""
    if not gap or gap[0] not in _JOINS or not all(w in _JOINS or w == "any" for w in gap):
        return False
    return gap[-1] in ("or", "nor", "/", "any") or (gap[-1] == "," and _list_goes_on(after))


def _starts_clause(gap: str, after: Sequence[str]) -> bool:
    """As the second drug does in "stopped metformin and Ozempic is working"."""
    return gap.endswith(("and", ",")) and bool(after) and after[0] in _VERBS


def _list_goes_on(after: Sequence[str]) -> bool:
    return bool(after) and after[0] in (",", "or", "nor") and ("or" in after or "nor" in after)


def _clause(words: Sequence[str]) -> str:
    for at in range(len(words) - 1, -1, -1):
        decimal = words[at] == "." and 0 < at < len(words) - 1 and words[at - 1].isdigit()
        if words[at] in _CLAUSE_ENDS and not (decimal and words[at + 1][0].isdigit()):
            return " ".join(words[at + 1 :])
    return " ".join(words)


def _use(lead: str, after: str, negated: bool) -> str | None:
    if _SWITCH_IN_MIND.search(lead):
        return "taking"
    use = next((use for use, rule in _USES if rule.search(lead)), None)
    if (ended := _STOPPED_AFTER.match(after)) and (negated or not ended[0].endswith("more")):
        return "stopped"
    return None if negated and use == "taking" else use
