"""A GGUF header beside the tokenizer that it was converted from, and where the two differ."""
