import pytest
from builders import post


@pytest.fixture
def rows():
    """zelda opens a thread, replies in another, and has a tie in each direction."""
    link = "https://forum.example/t/quokka-pain/7"
    return [
        post("1", "zelda", 0, title="Quokka pain", text="My wombat hurts", group="knees", url=link)
        | {"author_name": "Zelda Marigold"},
        post("2", "bob", 1, "1", title="Re: Quokka pain", text="Try resting", url=f"{link}/2"),
        post("3", "ann", 2, title="Sleep", text="=1+1 nights awake", group="sleep"),
        post("4", "zelda", 3, "3", text="A numbat helps"),
        post("5", "bob", 4, "3", text="@ann see example.org/ann/1, Ann"),
        post("6", "zelda", 5, recipient="ann"),
        post("7", "bob", 6, recipient="zelda"),
    ]


@pytest.fixture
def forum(community, rows):
    community.add_posts(rows)
    community.search("wombat")
    return community
