"""Holds a GGUF header against the tokenizer that it was converted from."""
