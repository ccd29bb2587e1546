"""What a backtest compares with: market series and lists of events."""
