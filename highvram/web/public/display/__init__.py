"""Records arranged for the public pages' templates."""
