"""Rules that use the catalogue, and the lists that a new site starts with."""
