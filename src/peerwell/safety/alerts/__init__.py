"""Gets urgent flags and outages to a person: whom to tell, how, and who took each."""
