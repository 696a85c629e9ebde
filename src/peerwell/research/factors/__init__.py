"""Collective matrix factorisation (Crain 2012, chapter 6). See docs/methods/factorisation.md."""
