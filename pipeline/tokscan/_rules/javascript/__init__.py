"""Rules about what tokenizers.js makes of a `tokenizer.json` and its config."""
