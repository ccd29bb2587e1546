"""The collector: from the sources to the posts topic."""
