import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx2

PEERWELL = [sys.executable, "-m", "peerwell"]


@contextmanager
def serving(folder, *words):
    """A signed-in client. On leaving, Ctrl-C ends the server, and `.log` holds its stderr."""
    with subprocess.Popen(
        [*PEERWELL, *words, "--port", "0"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, such as a test run, inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            link = next((line.strip() for line in process.stdout if line.startswith("http")), "")
            assert link.startswith("http://127.0.0.1:"), process.stderr.read()
            address = link.partition("/sign-in")[0]
            with httpx2.Client(base_url=address, trust_env=False, timeout=30) as client:
                assert client.get(link).headers["location"] == "/"
                yield client
            process.send_signal(signal.SIGINT)
            client.log = process.communicate(timeout=30)[1]
            assert process.returncode == 0
        finally:
            process.kill()


def refusal(folder, *words):
    result = subprocess.run(
        [*PEERWELL, *words], cwd=folder, capture_output=True, text=True, timeout=60
    )
    assert result.returncode != 0
    [line] = result.stderr.splitlines()
    return line


def test_one_command_turns_an_export_into_a_site(tmp_path):
    (tmp_path / "posts.csv").write_text("Nick,created_at,text\nana,2024-01-01,Insulin in summer\n")
    with serving(tmp_path, "serve", "posts.csv", "--column", "author=Nick", "--access-log") as site:
        assert "in summer" in site.get("/search?q=insulin").text
        assert "already serving" in refusal(tmp_path, "serve", "--port", "0")
    assert "200 GET /search owner" in site.log
    assert [word for word in ("token", "insulin", "Traceback") if word in site.log] == []
    assert "real posts" in refusal(tmp_path, "-w", "peerwell-workspace", "demo", "--port", "0")


def test_the_demo_has_its_own_workspace_and_says_it_is_invented(tmp_path):
    with serving(tmp_path, "demo", "--seed", "3") as site:
        assert "invented" in site.get("/").text
    assert [path.name for path in tmp_path.iterdir()] == ["peerwell-demo"]


def test_a_taken_port_is_reported_before_any_work(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Port {port} is already in use" in refusal(tmp_path, "serve", "--port", port)
    assert list(tmp_path.iterdir()) == []


def test_import_options_need_an_export(tmp_path):
    assert "need an export" in refusal(tmp_path, "serve", "--exclude-group", "Staff")
