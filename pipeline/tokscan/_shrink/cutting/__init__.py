"""Proposes ever smaller files and texts. It knows their formats, and no reader."""
