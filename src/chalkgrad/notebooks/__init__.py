"""Reading notebooks, finding the answers in them, and writing the marked copy. No code is run here."""
