"""What labels, reviews and checks mean, as pure functions of facts."""
