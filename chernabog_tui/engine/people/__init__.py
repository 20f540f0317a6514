"""What a person does to a run: deciding, stepping in and sending messages."""
