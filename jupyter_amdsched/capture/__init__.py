"""Runs the user's code and hands over each launch."""
