"""What several commands share: options, output, and sending commands to the engine."""
