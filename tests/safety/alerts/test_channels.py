"""Each service against a stand-in, and the keeping of their secrets."""

import logging
import shutil
import ssl
import zipfile
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from urllib.parse import unquote_plus, urlsplit

import pytest
import requests
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from mailboxes import running_mailbox
from typer.testing import CliRunner

import peerwell
from peerwell.cli.app import app
from peerwell.errors import InputError
from peerwell.logs import private_record
from peerwell.rights.backups import back_up

SECRET = "hush" * 7 + "ab"
TEAMS = (
    "https://a1.b2.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows"
    f"/abc123/triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers&sv=1.0&sig={SECRET}"
)
DETAILS = {
    "slack": {"address": f"https://hooks.slack.com/services/T1/B2/{SECRET}"},
    "teams": {"address": f"{TEAMS}&verify=no&template=missing.json"},
    "matrix": {"server": "STAND-IN", "room": "#night:example.org", "token": SECRET},
    "ntfy": {"address": f"STAND-IN/{SECRET}", "token": "tk_1"},
    "pushover": {"user": "u" * 30, "token": SECRET},
}


@pytest.fixture(autouse=True)
def nothing_leaves(service, monkeypatch):
    """Whatever host is asked for, the stand-in gets the request."""
    send = requests.Session.request

    def to_stand_in(self, method, url, **options):
        assert options["verify"] is True
        parts, self.trust_env = urlsplit(url), False
        prefix = "/slack" if "slack" in parts.netloc else ""
        return send(self, method, f"{service.url}{prefix}{parts.path}?{parts.query}", **options)

    monkeypatch.setattr(requests.Session, "request", to_stand_in)


@pytest.mark.parametrize("name", DETAILS)
def test_a_service_gets_the_link_and_nothing_else_its_secret(community, service, caplog, name):
    caplog.set_level(logging.DEBUG)
    community.configure(site_url="https://peerwell.example.org")
    details = {key: it.replace("STAND-IN", service.url) for key, it in DETAILS[name].items()}
    contacts = community.alerts.contacts
    channel = contacts.add_channel(contacts.add("Sam"), name, **details)
    assert community.alerts.send_test(channel) == ""
    assert "https://peerwell.example.org/urgent" in unquote_plus(service.calls[-1])
    assert SECRET in service.calls[-1]
    logging.setLogRecordFactory(logging.LogRecord)  # as in a script, where values are logged
    assert community.alerts.send_test(channel) == ""
    logging.setLogRecordFactory(private_record)
    service.status = 403
    assert community.alerts.send_test(channel) == "it refused the password or key"
    assert community.faults()
    assert SECRET not in f"{caplog.text} {community.faults()} {contacts.all()}"
    assert not any(SECRET.encode() in it.read_bytes() for it in community.folder.glob("*.db*"))


@pytest.mark.parametrize(
    ("name", "details"),
    [
        ("dbus", {}),
        ("slack", {"address": "syslog://"}),
        ("slack", {"address": f"{DETAILS['slack']['address']}?verify=no"}),
        ("teams", {"address": f"https://example.org/workflows/a?sig={SECRET}"}),
        ("ntfy", {"address": f"http://example.org/{SECRET}"}),
        ("email", {"to": "sam@example.org"}),  # with no mail server
    ],
)
def test_anything_else_is_refused_without_being_quoted(community, name, details):
    contacts = community.alerts.contacts
    with pytest.raises(InputError) as refusal:
        contacts.add_channel(contacts.add("Sam"), name, **details)
    assert SECRET not in str(refusal.value)
    assert contacts.all()[0].channels == []


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=mail")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_mail_is_encrypted_and_verified_by_default(community, tmp_path, monkeypatch):
    password = "p%41 ss@/:+"

    def check(server, session, envelope, mechanism, given):
        right = given == (b"me@example.org", password.encode())
        return AuthResult(success=right, handled=False)

    tls = self_signed(tmp_path / "mail.pem")
    with running_mailbox(tls_context=tls, authenticator=check) as mailbox:
        mailbox.give_to(community, "sam")
        contacts, details = community.alerts.contacts, mailbox.details(user="me@example.org")
        del details["security"]
        contacts.set_mail_server(**details, password="wrong")
        assert community.alerts.send_test(1) == "its certificate could not be verified"
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mail.pem"))
        assert community.alerts.send_test(1) == "it refused the password or key"
        contacts.set_mail_server(**details, password=password)
        contacts.set_mail_server(**details)  # which keeps it
        assert (community.alerts.send_test(1), len(mailbox.messages)) == ("", 1)
        with pytest.raises(InputError, match="password"):
            contacts.set_mail_server(**details | {"host": "localhost"})


def test_a_webhook_saved_in_clear_is_sealed_on_opening(tmp_path, service):
    folder, address = tmp_path / "workspace", f"{service.url}/{SECRET}"
    with peerwell.Community(folder) as community:
        community.database.write("INSERT INTO settings VALUES ('crisis_webhook', ?)", [address])
    with peerwell.Community(folder) as community:
        assert community.settings.crisis_webhook == address
        assert not any(SECRET.encode() in it.read_bytes() for it in folder.glob("*.db*"))
        back_up(community.database, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not any(SECRET.encode() in backup.read(name) for name in backup.namelist())
    shown = CliRunner().invoke(app, ["-w", str(folder), "settings", "--json"]).output
    assert "crisis_webhook" in shown and SECRET not in shown


def test_secrets_that_a_restore_left_behind_are_reported(tmp_path, mailbox, service):
    with peerwell.Community(tmp_path / "old") as community:
        mailbox.give_to(community, "sam")
        community.configure(crisis_webhook=service.url)
    shutil.copytree(tmp_path / "old", tmp_path / "new", ignore=shutil.ignore_patterns("*.key"))
    with peerwell.Community(tmp_path / "new") as community:
        [fault] = community.faults()
        assert fault.count("must be entered again") == 2
