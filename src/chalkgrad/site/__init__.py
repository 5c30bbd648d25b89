"""The course's site: students hand in and read their marks, and the staff run the course, from a browser."""
