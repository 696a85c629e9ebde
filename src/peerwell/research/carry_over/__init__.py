"""Does a mention detector carry over to other issues? The experiments of Yin et al. (2015)."""
