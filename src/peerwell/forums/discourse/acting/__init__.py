"""Acts on a Discourse forum as a bot: flags for its moderators, and personal messages."""
