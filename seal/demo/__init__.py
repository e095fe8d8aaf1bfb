"""`seal demo`: a small shop, and a fix loop played on it for real."""
