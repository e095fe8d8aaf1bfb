"""Widgets that draw only the lines in view, so that thousands of rows cost what a few do."""
