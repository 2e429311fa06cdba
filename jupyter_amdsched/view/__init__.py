"""Draws a report: as a widget, a page or text."""
