"""What the classifiers of texts share. They never open the store."""
