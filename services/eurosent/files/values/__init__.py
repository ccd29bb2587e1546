"""Single values as people write them: times, numbers, labels and markup."""
