"""Files that go to and from Canvas, Moodle, Blackboard and Gradescope."""
