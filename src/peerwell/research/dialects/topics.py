from peerwell.research.topic_models import SAMPLE

__all__ = ["SAMPLE"]
