"""The site as an LTI 1.3 tool: people enter from an LMS, and marks go back to it. docs/lti.md is the manual."""
