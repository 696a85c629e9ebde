import subprocess
import sys

from builders import day_post

_SERVE_DEFAULTS = """
import sys, peerwell
with peerwell.Community(sys.argv[1]) as community:
    community.fit()
    assert community.search("sleep") and community.literacy("ana") and not community.topics()
    community.recommend_threads("bo"), community.recommend_people("bo")
print(*sorted(name for name in sys.modules if name.startswith("peerwell.research.")))
"""


def test_serving_the_defaults_loads_no_published_method(community):
    community.add_posts([day_post("a", "ana", 1, text="Sleep")])
    loaded = subprocess.check_output([sys.executable, "-c", _SERVE_DEFAULTS, community.folder])
    assert loaded.split() == [b"peerwell.research.scorers", b"peerwell.research.topic_models"]
