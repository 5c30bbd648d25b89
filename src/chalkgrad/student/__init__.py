"""The student's side of the boundary. Nothing here imports the rest of chalkgrad."""
