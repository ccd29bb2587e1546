"""Sending alerts from the outbox, and the outgoing ping."""
