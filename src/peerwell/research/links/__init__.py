"""Multi-relational link prediction (Lee, Jang, Zhao, Amato and Graham)."""
