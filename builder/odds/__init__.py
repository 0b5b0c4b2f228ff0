"""The odds page: the probabilities of an attack's outcomes."""
