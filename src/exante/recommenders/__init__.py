"""The plug-in protocol and the built-in policies."""
