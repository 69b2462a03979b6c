"""Building, sealing and storing snapshots and exports."""
