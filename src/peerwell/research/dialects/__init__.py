"""Topic models that bridge lay and technical language, fitted to a workspace."""
