"""A launch and options → a binary. Workers import this package, so it must not import torch."""
