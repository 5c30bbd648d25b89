"""`chalkgrad import`: a master notebook for Otter Assign, as an ordinary nbgrader assignment."""
