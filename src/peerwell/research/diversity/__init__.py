"""What suggestions of groups do to a community: the simulation proposed by Crain (2012), ch. 7."""
