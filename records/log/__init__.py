"""The append-only log in the database: storing, signing and checking it."""
