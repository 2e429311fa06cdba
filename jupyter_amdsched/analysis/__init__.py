"""What the compiled code and its results say."""
