"""Archives, labelled sets and texts to classify."""
