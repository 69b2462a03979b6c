"""Readers of what people submit, without Django."""
