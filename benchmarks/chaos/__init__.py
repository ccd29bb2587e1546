"""Harm the cluster while posts flow, and check every count. See docs/chaos.md."""
