"""The experiments of Yin et al. (2015), on any labelled posts."""
