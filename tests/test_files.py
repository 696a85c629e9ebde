"""Drafts that a kill leaves behind are cleared."""

import numpy as np
from builders import post, workspace_holds
from killing import kill_during

from peerwell.arrays import SavedModel
from peerwell.store.model_files import ModelFile


def drafts(folder):
    return list(folder.rglob("*draft*"))


def test_the_next_tidy_clears_the_draft_of_a_killed_fit(community):
    community.add_posts(post(str(n), f"m{n % 5}", n, text="quokka numbat") for n in range(30))
    kill_during(community.folder, "topics", "fit", at="os:fsync")
    assert drafts(community.folder)
    community.tidy()
    assert not drafts(community.folder)


def test_a_saved_model_leaves_no_draft(community):
    file = ModelFile(community.folder, "words", lambda saved: saved.manifest)
    file.save(SavedModel({"word": "quokka"}, {"weights": np.ones(2)}))
    community.tidy()
    assert workspace_holds(community, "quokka")
    assert not drafts(community.folder)
