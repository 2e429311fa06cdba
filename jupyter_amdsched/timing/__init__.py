"""Statistics of measured runs, and the cycle model for estimates."""
