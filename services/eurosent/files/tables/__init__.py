"""From a file of any format to named columns, and which column holds what."""
