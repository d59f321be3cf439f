"""Probes one content in real releases and applies the rules. `check` and a scan both run this."""
