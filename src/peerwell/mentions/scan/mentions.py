"""The first pass: a row for each issue that a post names, with the detector's verdict."""

from dataclasses import dataclass

from peerwell.errors import InputError
from peerwell.mentions.detection import load_detector
from peerwell.mentions.lexicon import Lexicon, Match
from peerwell.mentions.scan.pieces import Job, PieceWriter, Row
from peerwell.mentions.scan.prefilter import Prefilter
from peerwell.records import Post


@dataclass(frozen=True)
class MentionJob(Job):
    lexicon: Lexicon
    model: str
    model_fingerprint: str

    def writer(self, number: int, source: str) -> PieceWriter:
        return _MentionWriter(self, number, source)


class _MentionWriter(PieceWriter):
    def __init__(self, job: MentionJob, number: int, source: str) -> None:
        sift = Prefilter(job.lexicon.terms).sift if source == "reddit" else None
        super().__init__(job, number, source, sift)
        self._lexicon, self._detector = job.lexicon, load_detector(job.model)
        if self._detector.fingerprint != job.model_fingerprint:
            raise InputError(
                f"The model {job.model} is not the one that the scan began with. Give every "
                "worker the same version of Peerwell and of the model."
            )

    def rows_for(self, post: Post) -> list[Row]:
        if not (found := self._matches_in(post)):
            return []
        terms = {match.issue: match.term for match in reversed(found)}
        return [{"issue": issue, "term": term, "found": found} for issue, term in terms.items()]

    def _matches_in(self, post: Post) -> list[Match]:
        """As placed in the title and text joined. No term runs from one into the other."""
        title, found = post.title.lstrip(), self._lexicon.find
        if not title:
            return found(post.text.lstrip())
        return found(title) + found(post.text, len(title) + 1)

    def judge(self, texts: list[str], rows: list[Row]) -> None:
        issues, found = [row["issue"] for row in rows], [row.pop("found") for row in rows]
        mentions = self._detector.detect(texts, issues, lexicon=self._lexicon, found=found)
        for row, mention in zip(rows, mentions, strict=True):
            row.update(probability=mention.probability, subject=mention.subject)
