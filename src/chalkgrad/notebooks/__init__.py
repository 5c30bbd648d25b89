"""Reading notebooks, and finding the answers in them. No code is run here."""
