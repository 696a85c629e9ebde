"""The vitality figures as tables and charts."""
