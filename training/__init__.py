"""Model families, fine-tuning, vocabularies and head pruning."""
