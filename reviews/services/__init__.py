"""Writes to items and decisions. Each entry point checks who may make it."""
