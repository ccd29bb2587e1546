"""From a path to plain bytes, whatever they are packed in."""
