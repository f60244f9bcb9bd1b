"""From a sample and its labels to metrics with intervals."""
