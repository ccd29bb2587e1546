"""The state of the sources and the store, for /metrics and the dashboard."""
