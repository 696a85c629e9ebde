from builders import post
from mailboxes import running_mailbox

from peerwell.accounts.staff import Role

SLACK = "https://hooks.slack.com/services/T1/B2/hushhush"


def test_an_admin_sets_up_and_tests_and_sees_no_secret_again(client_as, community):
    admin = client_as("admin")
    assert "Add the first contact" in admin.get("/alerts").text
    with running_mailbox() as mailbox:
        admin.post("/alerts/mail", data=mailbox.details())
        for _ in range(2):
            for name in "<b>Sam</b>", "Kit":
                admin.post("/alerts/contacts/add", data={"name": name})
            for way in {"service": "email", "to": "sam@example.org"}, {"service": "slack"}:
                admin.post("/alerts/channels/add", data={"contact": 1, "address": SLACK} | way)
            admin.post("/alerts/contacts/move", data={"contact": 2, "place": 1})
        assert "Test sent" in admin.post("/alerts/channels/test", data={"channel": 1}).text
        assert len(mailbox.of("sam")) == 1
    contacts = community.alerts.contacts.all()
    assert [(it.name, len(it.channels)) for it in contacts] == [("Kit", 0), ("<b>Sam</b>", 2)]
    admin.post("/alerts/webhook", data={"crisis_webhook": "http://127.0.0.1/hushhush"})
    assert community.settings.crisis_webhook
    for path in "/alerts", "/data", "/audit":
        assert not any(word in admin.get(path).text for word in ("hushhush", "<b>Sam"))
    admin.post("/alerts/webhook")
    admin.post("/alerts/contacts/remove", data={"contact": 1})
    assert community.database.column("SELECT name FROM secrets") == ["alerts/mail-server"]


def test_a_slip_keeps_what_was_typed_but_for_secrets(client_as, community):
    admin, contact = client_as("admin"), community.alerts.contacts.add("Sam")
    matrix = {"contact": contact, "service": "matrix", "server": "kept", "token": "hushhush"}
    for path, form in {
        "channels/add": matrix,
        "mail": {"host": "kept", "sender": "nobody", "password": "hushhush"},
        "settings": {"digest_timezone": "kept"},
        "webhook": {"crisis_webhook": "hushhush"},
    }.items():
        page = admin.post(f"/alerts/{path}", data=form)
        assert (page.status_code, "hushhush" in page.text) == (400, False)
        assert 'value="kept"' in page.text or path == "webhook"


def test_the_link_survives_signing_in_and_the_first_to_take_it_has_it(client_as, community):
    community.add_posts([post("a", "ann", 0, text="I want to kill myself.")])
    accounts, phone = community.accounts, client_as(None)
    accounts.passwords.set(accounts.staff.add("Sam", Role.MODERATOR), "a long night watch")
    form = phone.get("/urgent").text
    assert 'value="/urgent"' in form
    token = form.partition('name="csrf_token" value="')[2].partition('"')[0]
    fields = {"name": "Sam", "password": "a long night watch", "next": "/urgent"}
    page = phone.post("/sign-in", data=fields | {"csrf_token": token}).text
    assert "take this" in page and "I want to kill myself." in page
    first, [alert] = client_as("admin"), community.alerts.recent().items
    assert "take this" in first.get(f"/review?flag={alert.flag}").text
    assert "You took this" in first.post("/urgent/take", data={"alert": alert.id}).text
    late = client_as("moderator").post("/urgent/take", data={"alert": alert.id}).text
    assert "<bdi>the admin</bdi> took this" in late
    assert "You took this" in first.get("/").text


def test_a_mistake_in_the_timing_is_explained_in_plain_words(client_as):
    admin = client_as("admin")
    for typed, told in [
        ({"alert_minutes": "0"}, "it must be more than 0)"),
        ({"digest_hour": "24"}, "it must be at most 23)"),
        ({"site_url": "peerwell.example.org"}, "starting with https://"),
    ]:
        assert told in admin.post("/alerts/settings", data=typed).text
