"""The aggregator: from the scored topic to the store."""
