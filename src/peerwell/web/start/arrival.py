"""Whether posts are on their way, so that Today never passes off a part as the whole."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from peerwell.community import Community
from peerwell.jobs import Worker
from peerwell.jobs.history import Job


class Arrival(NamedTuple):
    job: Job | None  # the upload or sync that is under way, or else the last
    under_way: bool

    @property
    def failed(self) -> bool:
        return bool(self.job and self.job.state in ("failed", "stopped"))

    @property
    def is_news(self) -> bool:
        """Once there are posts, a failed upload is news for a day, and a sync until one works."""
        if self.job and self.job.kind == "sync":
            return self.job.state == "failed"
        return bool(self.job and self.job.created_at > datetime.now(UTC) - timedelta(days=1))


def arrival_of(community: Community, worker: Worker) -> Arrival:
    """Once a sync has caught up, the routine ones that follow do not count."""
    jobs = [job for job in worker.jobs() if job.kind in ("import", "sync")]
    for job in jobs:
        if job.state in ("queued", "running") and (job.kind == "import" or not worker.caught_up):
            return Arrival(job, True)
    if jobs:
        return Arrival(jobs[0], False)
    return Arrival(None, bool(community.sync.address and community.settings.sync_minutes))
