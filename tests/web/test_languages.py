"""A forum that is not in English can search and suggest, and is told what does not cover it."""

import pytest
from builders import ids, post, write_jsonl

FORUMS = {  # a thread on pumps, one on bread, and a query for the first
    "German": (
        "Meine Insulinpumpe piept jede Nacht und ich weiß nicht, was ich an ihr ändern soll",
        "Wer hat ein gutes Rezept für Brot mit wenig Mehl, das auch am Morgen schmeckt",
        "INSULINPUMPE andern",
    ),
    "Russian": (
        "Моя помпа пищит каждую ночь, и я не знаю, что с ней теперь делать",
        "Кто знает хороший рецепт хлеба без муки, который можно быстро испечь дома утром",
        "Помпа",
    ),
    "Chinese": (
        "我的胰岛素泵每天晚上都报警，不知道怎么办",
        "谁有好吃面包食谱，想在家里自己烤一些",
        "胰岛素泵",
    ),
    "Korean": (  # the noun has a particle joined to it
        "제 인슐린펌프가 밤마다 울리는데 어떻게 해야 할지 정말 잘 모르겠어요 누가 좀 도와 주세요",
        "집에서 구울 수 있는 맛있는 빵 만드는 법을 아시는 분 혹시 여기 계신가요",
        "인슐린펌프",
    ),
    "English": (
        "My insulin pump beeps every night and I do not know what to change",
        "Who has a good recipe for bread with little flour that keeps until morning",
        "pumps",
    ),
}


@pytest.mark.parametrize("language", FORUMS)
def test_search_suggestions_and_the_warning(language, community, client_as, tmp_path):
    pump, bread, query = FORUMS[language]
    rows = [post(f"bread{n}", f"baker{n}", n + 1, title=bread) for n in range(4)]
    rows += [post("own", "ann", 0, title=pump), post("pump", "bob", 2.5, title=pump)]
    report = community.ingest(write_jsonl(tmp_path / "posts.jsonl", rows))
    assert set(ids(community.search(query))) == {"own", "pump"}
    assert ids(community.recommend_threads("ann"))[0] == "pump"
    assert "bob" in ids(community.recommend_people("ann"))
    client = client_as("admin")
    for told in " ".join(report.notices), client.get("/review").text, client.get("/mentions").text:
        assert ("cover English only" in told) == (language != "English")
