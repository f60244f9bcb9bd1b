"""What an audit is about, with no project at hand: rubrics, metrics, texts and settings."""
