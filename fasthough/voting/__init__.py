"""From visual words to proposals: the vote table, its peaks, and mixtures."""
