"""What the dashboard shows, kept up to date. It draws nothing."""
