"""Records, events and the rules about them, without Django."""
