"""From closed buckets to alerts: baselines, shifts, surges and episodes."""
