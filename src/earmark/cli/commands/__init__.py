"""A module for each command, holding its `command` function. Each imports the library only when it runs."""
