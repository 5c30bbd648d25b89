"""Students' text, formulas, pictures and outputs, made safe to show."""
