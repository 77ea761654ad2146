"""The one error that is meant for users' eyes."""


class InputError(Exception):
    """Something the user gave cannot be used. The message is one line: the file, and the cause."""
