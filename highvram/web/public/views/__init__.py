"""The public pages' views."""
