"""Who discloses which condition: rates with intervals, for a scan or for a workspace."""
