"""The snapshot ZIP: writing, reading, comparing and verifying it, without Django."""
