"""Plumbing that knows nothing about records: jobs, rate limits, files and transactions."""
