"""Writes to items and decisions. Each checks who may make it."""
