import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_wheel_holds_every_file_and_runs_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    source = (path for path in (ROOT / "src").rglob("*") if "__pycache__" not in path.parts)
    assert {str(path.relative_to(ROOT / "src")) for path in source if path.is_file()} <= packed
    code = """if True:
        import peerwell
        community = peerwell.Community("../w")
        community.add_posts([{"author": "ann", "created_at": "2024-01-01", "text": "pump"}])
        print(peerwell.__file__, len(community.search("pump")))"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path / "site", text=True
    )
    assert printed.split() == [str(tmp_path / "site/peerwell/__init__.py"), "1"]
