"""Raw SQL helpers. Pages, the API and the digest do not use these."""
