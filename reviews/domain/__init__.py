"""The workflow of an item, and who may decide what, without Django."""
