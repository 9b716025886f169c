"""What is known of each recorded process, and the counts for the run's summary."""
