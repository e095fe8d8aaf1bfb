"""What runs leave behind: results decide a verdict, the record remembers it."""
