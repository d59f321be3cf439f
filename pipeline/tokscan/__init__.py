"""Which Hugging Face models break on which `tokenizers` release, why, and how to fix them."""
