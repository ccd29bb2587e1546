"""What every long-running command needs: a clock, logs, HTTP and a clean stop."""
