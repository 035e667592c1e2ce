"""Cross-validation, comparisons, and the two papers' protocols."""
