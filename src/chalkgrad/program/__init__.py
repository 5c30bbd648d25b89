"""Python source as statements: what each binds and reads, and which of them an answer needs. No code is run here."""
