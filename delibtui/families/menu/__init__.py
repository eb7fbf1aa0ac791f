"""Menu design: cooks with parts of one pantry agree on the dishes for their guests."""
