"""Holds a reader of `tokenizer.json` and its config against the Rust library."""
