"""Redaction, account erasure and a person's data export."""
