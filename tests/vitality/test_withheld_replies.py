"""A reply that a flag withholds is no answer, in any list or figure."""

from builders import at, day_post, post


def answers(community):
    vitality = community.vitality
    return {
        "waiting": "q" not in [item.thread.id for item in vitality.waiting().page.items],
        "page": not community.browse.thread("q").waits,
        "overview": vitality.overview().answered_within["1 day"].count == 1,
        "group": vitality.group("Pumps").profile.answered.count == 1,
    }


def test_a_thread_waits_for_as_long_as_its_only_reply_is_withheld(community):
    community.screens.add("spam", ["bargain"])
    community.add_posts(
        [
            post("q", "ann", 0, text="Which tubing?", group="Pumps"),
            post("r", "zed", 1, "q", text="A bargain."),
            day_post("later", "bo", 10, text="Hello", group="Pumps"),
        ]
    )
    [flag] = community.safety.flags().items
    for decision in ("confirm", "clear", "confirm"):
        community.safety.decide(flag.id, decision, "Sam")
        found = answers(community)
        assert found == dict.fromkeys(found, decision == "clear")
    community.add_posts([post("s", "cy", 5, "q", text="The short one.")])
    assert community.browse.thread("q").first_reply_at == at(5)


def test_an_advert_waits_for_no_reply_once_it_is_confirmed(community):
    community.add_posts([post("ad", "zed", 0, text="Selling oxycodone, no prescription. DM me.")])
    [flag] = community.safety.flags(kind="selling").items
    for decision, waiting in ("confirm", 0), ("clear", 1):
        community.safety.decide(flag.id, decision, "Sam")
        assert community.vitality.waiting(staff=True).total == waiting
