"""A transformer that marks mentions in text, and its second opinion on the finder's proposals."""
