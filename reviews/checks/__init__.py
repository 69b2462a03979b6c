"""Automatic findings about submitted rows, without Django."""
