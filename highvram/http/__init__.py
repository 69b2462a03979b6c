"""What pages and the API share: errors, request bodies and idempotency."""
