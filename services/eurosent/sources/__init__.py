"""The live sources, and the loop that merges them into batches."""
