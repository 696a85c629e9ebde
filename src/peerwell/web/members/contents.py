"""What goes on one member's page. Gathering it records nothing."""

from dataclasses import dataclass, field
from functools import partial

from peerwell.community import Community
from peerwell.errors import InputError
from peerwell.records import FORUM, LIBRARY, Help, Hit, Suggestion
from peerwell.search.literacy import LiteracyProfile, Preference

_SUGGESTIONS, _QUESTIONS = 5, 3
_POSTS, _DOCUMENTS = 10, 5


@dataclass(frozen=True)
class Offers:
    threads: list[Suggestion]
    questions: list[Suggestion]
    groups: list[Suggestion]
    people: list[Suggestion]
    literacy: LiteracyProfile | None  # None for someone who has never posted
    opted_out: bool


@dataclass(frozen=True)
class Results:
    help: list[Help]
    posts: list[Hit] = field(default_factory=list)
    documents: list[Hit] = field(default_factory=list)
    answers: list[Hit] = field(default_factory=list)
    refusal: str = ""


def offers_for(community: Community, member: str) -> Offers:
    questions = community.recommend_questions(member, _QUESTIONS)
    listed = {question.id for question in questions}
    threads = community.recommend_threads(member, _SUGGESTIONS + len(listed))
    return Offers(
        [thread for thread in threads if thread.id not in listed][:_SUGGESTIONS],
        questions,
        community.recommend_groups(member, _SUGGESTIONS),
        community.recommend_people(member, _SUGGESTIONS),
        community.literacy(member) if community.has_member(member) else None,
        any(item.kind == "opt-out" for item in community.feedback.restrictions(member)),
    )


def _besides(answers: list[Hit], hits: list[Hit]) -> list[Hit]:
    """A thread or document that is among the answers is not listed again."""
    shown = {(hit.collection, hit.thread_id or hit.id) for hit in answers}
    return [hit for hit in hits if (hit.collection, hit.thread_id or hit.id) not in shown]


def results_for(
    community: Community, member: str, query: str, prefer: Preference | None, as_typed: bool
) -> Results:
    """The help text is given even when the search is refused."""
    help_ = community.search_help(query)
    find = partial(community.search, query, viewer=member, prefer=prefer, as_typed=as_typed)
    try:
        documents = [] if community.library.is_empty() else find(_DOCUMENTS, collection=LIBRARY)
        answers = community.search_answers(query, viewer=member)
        posts = find(_POSTS, collection=FORUM)
        return Results(help_, _besides(answers, posts), _besides(answers, documents), answers)
    except InputError as error:
        return Results(help_, refusal=str(error))
