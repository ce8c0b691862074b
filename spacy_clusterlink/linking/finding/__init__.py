"""Find mentions in raw text: propose stretches, weigh the evidence for each, and choose among them."""
