"""The hardware and model catalogue, and the evidence that is wanted."""
