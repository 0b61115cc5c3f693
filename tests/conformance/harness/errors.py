"""The two ways in which the harness stops with a message rather than a traceback."""


class Refused(Exception):
    """The input is bad, or asks for something that cannot be made real."""


class Broken(Exception):
    """A tool, server or client did not do its part, so there is no result."""
