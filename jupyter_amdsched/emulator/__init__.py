"""Runs AMD machine code, from its assembly text, on NumPy arrays that hold many waves at once."""
