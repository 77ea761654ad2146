"""The files of other tools. Only this package knows any coordinate convention but ours."""
