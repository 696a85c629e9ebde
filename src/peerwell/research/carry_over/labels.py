"""Labelled posts as the paper has them: one set for each way of settling a conflict."""

from collections.abc import Sequence
from dataclasses import replace

from peerwell.errors import InputError
from peerwell.files import Location
from peerwell.frames import Frame
from peerwell.labelling.facade import Labelling
from peerwell.labelling.resolution import RESOLUTIONS, resolve
from peerwell.labelling.schemes import MENTIONS, YES_NO
from peerwell.mentions.corpus import Corpus, project_corpus, read_corpus, text_digest
from peerwell.sources.options import ReadOptions

GOLD, AS_POSITIVE, AS_NEGATIVE, TIE_BREAK = RESOLUTIONS

LabelSets = dict[str, Corpus]
"""By resolution. With one label a post there is no conflict, so all four are the same."""


def table_sets(table: Location | Frame, answers: Sequence[str], options: ReadOptions) -> LabelSets:
    """`answers` are the headers of the first, the second and perhaps the third labeller's."""
    if not answers:
        return dict.fromkeys(RESOLUTIONS, read_corpus(table, options))
    if isinstance(answers, str) or len(answers) not in (2, 3) or len(set(answers)) < len(answers):
        raise InputError(
            "Name two different columns of answers, and a third if it breaks ties (--answers)."
        )
    first, *later = (
        read_corpus(table, replace(options, columns={**options.columns, "label": header}))
        for header in answers
    )
    others = [{text_digest(it.text): it.personal for it in each.examples} for each in later]
    sets = {name: replace(first, examples=[]) for name in RESOLUTIONS}
    for example in first.examples:
        key = text_digest(example.text)
        given = [example.personal, *(other[key] for other in others if key in other)]
        for name, corpus in sets.items():
            if verdict := resolve(YES_NO, ["yes" if yes else "no" for yes in given], name):
                corpus.examples.append(example._replace(personal=verdict.positive, subject=None))
    lone = len(first.examples) - len(sets[AS_NEGATIVE].examples)
    return {name: replace(it, unlabelled=it.unlabelled + lone) for name, it in sets.items()}


def project_sets(labelling: Labelling, project: str) -> LabelSets:
    if labelling.scheme(project) != MENTIONS:
        raise InputError(f"{project} asks another question. Name a project of the mentions scheme.")
    return {name: project_corpus(labelling.labelled(project, name)) for name in RESOLUTIONS}
