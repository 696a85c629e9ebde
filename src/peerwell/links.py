"""Link prediction on your own table of ties. See docs/methods/link-prediction.md."""

from peerwell.research.links.predictor import LinkConfig, LinkModel, fit_links

__all__ = ["LinkConfig", "LinkModel", "fit_links"]
