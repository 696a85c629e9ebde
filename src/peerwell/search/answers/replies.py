"""Tells a reply that answers from one that only keeps company, or asks back."""

import re
from collections.abc import Collection

from peerwell.sources.withholding import is_reddit_bot
from peerwell.text.words import content_terms

_READ_CHARACTERS = 2000
_NEW_TERMS = 2
_NEW_TERMS_BESIDE_QUESTION = 5  # what is left of a question back mostly explains why it is asked

_SENTENCE = re.compile(r"(?:[^.!?。？！؟\n]|[.?](?=\w))+[.!?。？！؟]*")
_ASKS = re.compile(
    r"[?？؟]|^\W*(?:(?:what|which|how|when|where|why)\b.{0,25}?\b)?"
    r"(?:do|does|did|are|were|have|has|can|could|would) (?:you|any(?:one|body))\b"
)
_SAYS_NOTHING = re.compile(
    r"\b(?:no (?:idea|advice|answers?|clue)|(?:don'?t|do not) (?:know|have an)|can'?t help"
    r"|nothing (?:has )?(?:help|work)\w*|hop(?:e|ing) (?:that )?(?:some|you)\w*|(?:like|love|want)"
    r" to know|let (?:me|us) know|keep (?:me|us) (?:posted|updated)|if you (?:find|figure)"
    r"|(?:pm|dm|message)(?:'?d)? (?:me|you)|sorry (?:to hear|you|for your)|congrat\w+"
    r"|thinking of you|please (?:post|share|provide|tell))\b"
)
_ME_TOO = re.compile(
    r"\b(?:me too|me as well|same (?:here|boat|thing|problem|issue|question|for me|with me)"
    r"|(?:ha(?:ve|d|ving)|get|getting|feel|wondering) (?:the|this) (?:exact )?same"
    r"|(?:have|had|get|got) (?:this|that|it|these|them) (?:too|as well)"
    r"|i(?:'m| am)? also (?:have|having|get|wonder)\w*"
    r"|not alone|can relate)\b|^\W*(?:same|ditto|following|\+1)\b"
)
# What makes more of a "me too": advice, a cause, or how it ended.
_OUTCOME = re.compile(
    r"\b(?:help(?:ed|s)|work(?:ed|s)|fixed|solved|settled|eased|stopped|cleared|passed|improved"
    r"|(?:went|goes|gone) away|got better|turn(?:ed|s) out|switch\w*|chang(?:ed|ing)|try|should"
    r"|recommend\w*|suggest\w*|advised|told|said|prescribed|because|caused|found|use[ds]?|ask)\b"
)
_COURTESY = frozenset(
    content_terms(
        """agree agreed amazing answer awesome best bless bump care cheers cool dear exactly feel
        following forum friend glad good great haha happy hear helpful hey hope hug inspiring
        interested interesting job keep know lol love luck man much nice oh ok okay omg post
        pray prayers proud question really same sending share sharing soon sorry stay strong think
        true up update way welcome well done wish wonder work wow yeah yep yes"""
    )
)
_BOT = re.compile(r"\b(?:i am a bot|i'm a bot|performed automatically|automated (?:message|reply))")
_BOT_NAMES = ("bot", "discobot", "system")


def is_by_bot(author_name: str, text: str) -> bool:
    named = is_reddit_bot(author_name) or author_name.lower() in _BOT_NAMES
    return named or bool(_BOT.search(_plain(text)))


def is_an_answer(text: str, asked: Collection[str], accepted: bool) -> bool:
    """Whether a reply states something that is not in `asked`, the terms of its question."""
    whole = _plain(text[:_READ_CHARACTERS])
    sentences = _SENTENCE.findall(whole)
    statements = [sentence for sentence in sentences if not _ASKS.search(sentence)]
    said = " ".join(sentence for sentence in statements if not _SAYS_NOTHING.search(sentence))
    stated = set(content_terms(said)) - _COURTESY
    if _ME_TOO.search(whole) and not _OUTCOME.search(said):
        return False
    if accepted:
        return bool(stated)
    new = stated.difference(asked)
    if len(statements) < len(sentences):
        return len(new) >= _NEW_TERMS_BESIDE_QUESTION
    return bool(new) and len(stated) >= _NEW_TERMS


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
