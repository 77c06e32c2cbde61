"""The pages of hosted repositories."""
