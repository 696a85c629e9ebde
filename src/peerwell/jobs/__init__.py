"""Background jobs: uploads, syncing, refitting and embedding."""

from peerwell.jobs.worker import Worker

__all__ = ["Worker"]
